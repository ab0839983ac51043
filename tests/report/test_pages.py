import shaftwise

HOSTILE = ("</script><script>alert(1)</script>", '<a href="x">link</a>', "healthy")


def test_the_training_page_shows_both_scores_and_the_confusion_matrix(visit, training, tmp_path):
    shaftwise.write_report(training, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator(".tile b").all_inner_texts() == [
        f"{scores.balanced_accuracy:.2f}" for scores in (training.validation, training.shuffled)
    ]
    assert page.locator(".plot").first.locator(".heatmap-label").count() == 9


def test_the_most_urgent_comes_first_and_its_spectrum_zooms(visit, bearings, model_file, tmp_path):
    shaftwise.write_report(shaftwise.diagnose(bearings, model=model_file), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator("td:nth-child(2)").all_inner_texts()[:12] == ["fault"] * 8 + ["no fault found"] * 4
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    box = plot.locator(".nsewdrag").bounding_box()
    width = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    before = plot.evaluate(width)
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 50, steps=5)
    page.mouse.up()
    assert plot.evaluate(width) < before / 4


def test_labels_stay_text(visit, make_table, tmp_path):
    shaftwise.write_report(
        shaftwise.train(make_table(labels=HOSTILE), estimator="lda"), tmp_path / "page.html"
    )
    page = visit(tmp_path / "page.html")
    assert set(page.locator(".plot").first.locator(".ytick text").all_text_contents()) == set(HOSTILE)
    assert set(HOSTILE) <= set(page.locator("td").all_inner_texts())
    assert page.locator("a").count() == 0


def test_the_comparison_page_ranks_the_methods_and_draws_their_charts(visit, make_table, tmp_path):
    comparison = shaftwise.compare(
        make_table(labels=HOSTILE),
        recipes=["helical-gearbox"],
        estimators=["scg-network", "kmeans"],
        repeats=1,
    )
    shaftwise.write_report(comparison, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("td a").all_inner_texts() == [result.estimator for result in comparison.ranked]
    titles = " ".join(page.locator(".gtitle").all_text_contents())
    assert page.locator(".gtitle").count() == page.locator(".plot").count()
    assert all(word in titles for word in ("ROC", "rejected", "Time to train", "epoch"))

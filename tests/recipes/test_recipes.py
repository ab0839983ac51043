import pytest

from shaftwise import ShaftwiseError
from shaftwise.recipes import chosen_recipe, load_recipe
from shaftwise.recipes.learners import learner_of


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[windw]", "unknown key 'windw'. Did you mean 'window'"),
        ('[[features]]\nset = "tim"', "Did you mean 'time'"),
        ('[[features]]\nset = "wavelet"\nlevel = 3', "Did you mean 'levels'"),
        ('[[features]]\nset = "time"\nstatistics = ["rsm"]', "Did you mean 'rms'"),
        ("[estimators.forrest]", "Did you mean 'forest'"),
        ("[estimators.forest]\nn_estimator = 3", "Did you mean 'n_estimators'"),
        ("[estimators.forest]\ngrid = 3", "estimator forest: grid"),
    ],
)
def test_a_mistyped_recipe_is_named_with_the_remedy(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ShaftwiseError, match=message):
        learner_of(load_recipe(tmp_path / "mine.toml"), "forest", classifies=True)


def test_a_mistyped_name_suggests_the_recipe():
    with pytest.raises(ShaftwiseError, match="Did you mean 'auto'"):
        load_recipe("autto")


def test_an_edited_copy_of_the_default_is_the_users_own_recipe(tmp_path):
    (tmp_path / "auto.toml").write_text('extends = "auto"\n[[features]]\nset = "time"')
    assert not load_recipe(tmp_path / "auto.toml").is_default
    assert load_recipe("auto").is_default
    assert chosen_recipe(None, [len], {"segments": "auto"}).is_default

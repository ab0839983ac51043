from pathlib import Path
from typing import Annotated

import typer

from shaftwise.cli import terminal
from shaftwise.cli.forecast import print_forecasts
from shaftwise.cli.monitor import show_simulated_plant
from shaftwise.cli.train import print_training

NOTE = (
    "These recordings are simulated. They show how Shaftwise works, and prove no accuracy on real machines."
)
RMS_LIMIT = 3
HORIZON_DAYS = 7


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the demo writes.")
    ] = Path("shaftwise-demo"),
    monitor: Annotated[
        bool, typer.Option("--monitor", help="Watch a simulated plant in which one bearing fails.")
    ] = False,
) -> None:
    """Go from simulated recordings to a diagnosis, a model, a forecast and reports."""
    if monitor:
        show_simulated_plant(output / "simulated-plant")
        return
    from shaftwise.cli.diagnoses import print_diagnoses
    from shaftwise.parallel.batch import Batch
    from shaftwise.results.diagnosis import Diagnosis
    from shaftwise.workflows.diagnose import diagnose
    from shaftwise.workflows.forecast import forecast
    from shaftwise.workflows.simulate import write_simulated_histories, write_simulated_set
    from shaftwise.workflows.train import train

    def step(title: str, command: str) -> None:
        terminal.say()
        terminal.say(title, "bold")
        terminal.say(f"$ shaftwise {command}", "cyan")

    terminal.say(NOTE)
    batch = Batch(progress=terminal.progress)
    known = write_simulated_set(output / "simulated-training", specimens=6, recordings=1, batch=batch)
    new = write_simulated_set(
        output / "simulated-new", specimens=1, recordings=1, severity=0.7, seed=1, batch=batch
    )
    model, training_page, diagnosis_page = (
        output / name for name in ("demo.model", "demo-training.html", "demo-diagnosis.html")
    )

    pump = new.parent / "outer_race_1_1.parquet"
    physics_page = output / "demo-physics.html"
    step("Diagnose one recording with no training", f"diagnose {pump} --bearing 6205 --report {physics_page}")
    untrained = diagnose(pump, bearing="6205")
    terminal.save_report(untrained, physics_page, note=NOTE)
    print_diagnoses([result for result in untrained if isinstance(result, Diagnosis)])

    step("Train on 24 bearings", f"train {known} -o {model} --report {training_page}")
    training = train(known, progress=terminal.progress)
    training.save(model)
    terminal.save_report(training, training_page, note=NOTE)
    print_training(training)

    step(
        "Diagnose four bearings that the model has not seen",
        f"diagnose {new} --model {model} --report {diagnosis_page}",
    )
    results = diagnose(new, model=model, progress=terminal.progress)
    terminal.save_report(results, diagnosis_page, note=NOTE)
    print_diagnoses([result for result in results if isinstance(result, Diagnosis)])

    history = write_simulated_histories(output / "simulated-history", specimens=1, seconds=1.0, batch=batch)
    forecast_page = output / "demo-forecast.html"
    step(
        "Follow one bearing as it wears, with a recording a day",
        f"forecast {history} --limit {RMS_LIMIT} --horizon {HORIZON_DAYS} --report {forecast_page}",
    )
    forecasts = forecast(history, limit=RMS_LIMIT, horizon=HORIZON_DAYS, progress=terminal.progress)
    terminal.save_report(forecasts, forecast_page, note=NOTE)
    print_forecasts(forecasts)

    terminal.say()
    terminal.say(
        f"Open {physics_page}, {training_page}, {diagnosis_page} and {forecast_page} in a browser.", "bold"
    )
    terminal.say(f"To check the evidence by eye, run: shaftwise view {new}")

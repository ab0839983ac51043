"""The application of `shaftwise view`, whose first page lists the machines in order of action."""

from collections import Counter
from collections.abc import Callable

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse

from shaftwise.results.diagnosis import ACTIONS
from shaftwise.results.plan import plan
from shaftwise.results.shown_units import ShownUnits
from shaftwise.view.pages import add_workbench
from shaftwise.view.route import Route
from shaftwise.view.server import LOOPBACK, address, guarded, page_templates
from shaftwise.view.workbench import Workbench


def route_application(route: Route, title: str, units: ShownUnits, wording: Callable[[str], str]) -> FastAPI:
    """The pages of a route, for this computer alone. `wording` names options as the user would give them."""
    pages = page_templates(title, wording)
    app = guarded(LOOPBACK, pages)
    add_workbench(app, Workbench(route, units), pages, wording)

    def link(machine: str) -> str:
        """A machine of one recording opens on that."""
        ids = route.machines[machine]
        return address("recording", id=ids[0]) if len(ids) == 1 else address("machine", name=machine)

    @app.get("/")
    def home() -> Response:
        live, (done, total) = route.live, route.progress
        answers = {name: route.answer(name) for name in route.machines}
        rows = plan(filter(None, answers.values()), units)
        counts = Counter(row.action for row in rows)
        values = {
            "rows": rows,
            "waiting": [name for name, answer in answers.items() if not answer],
            "link": link,
        }
        values |= {
            "counts": {action: counts[action] for action in reversed(ACTIONS)},
            "done": done,
            "total": total,
        }
        return HTMLResponse(pages.get_template("home.html").render(live=live, units=units, **values))

    return app

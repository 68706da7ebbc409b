"""The Flask application."""

import sqlite3
from pathlib import Path

from flask import Flask, make_response, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import FileSystemLoader
from markupsafe import Markup
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from gradeck.classroom import reports
from gradeck.classroom.reports.pages import FILTERS
from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.server.context import link, render
from gradeck.classroom.server.guard import MARKING_SCRIPT, guard
from gradeck.classroom.server.queue import log
from gradeck.classroom.server.rates import Rates
from gradeck.classroom.server.views import account, api, attempt, instructor, marking
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES, TOO_LARGE
from gradeck.times import local, shown

_FORM_ALLOWANCE = 2**20
"""What a form's own headers may add to its files."""


def create_app(classroom: Classroom, port: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES + _FORM_ALLOWANCE
    # Cookies ignore ports, so two classes on one machine need two names.
    app.config["SESSION_COOKIE_NAME"] = f"gradeck-{port}"
    app.extensions.update(classroom=classroom, rates=Rates())
    folders = [Path(module).with_name("templates") for module in (__file__, reports.__file__)]
    app.jinja_loader = FileSystemLoader(folders)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        max_upload_mb=MAX_UPLOAD_BYTES >> 20, link=link, marking_script=Markup(MARKING_SCRIPT)
    )
    app.jinja_env.filters.update(FILTERS, shown=shown, local=local)
    guard(app)
    for views in (account, api, attempt, instructor, marking):
        app.register_blueprint(views.routes)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(sqlite3.OperationalError, _disk_failure)
    return app


def _refusal(error: HTTPException) -> ResponseReturnValue:
    message = TOO_LARGE if error.code == 413 else error.description
    body: ResponseReturnValue
    if request.path.startswith("/api/"):
        body = {"error": message}
    elif error.code == 401:
        asked = request.full_path.removesuffix("?") if request.method == "GET" else ""
        body = render("sign_in.html", message=message, next=asked or request.args.get("next"))
    else:
        title = "Not handed in" if request.endpoint == "account.upload" else error.name
        links = {"Back": url_for("account.home")}
        body = render("refusal.html", title=title, message=message, links=links)
    response = make_response(body, error.code)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _disk_failure(error: sqlite3.OperationalError) -> ResponseReturnValue:
    log(f"the class's database cannot be written: {error}.")
    return _refusal(ServiceUnavailable("The server could not save that. Tell your instructor."))

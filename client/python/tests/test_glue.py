"""What the scenarios leave out of the frameworks' glue."""

import asyncio
import io
import json
from typing import Annotated

import fastapi
import flask
import httpx2
import pydantic
import pytest
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.wsgi import WSGIRequest
from django.db import connection
from django.http import Http404, StreamingHttpResponse
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
from frameworks import Django, FastAPI, Flask
from support import SECRET, SHARED, reserve_port, signed, until
from werkzeug.exceptions import NotFound
from werkzeug.test import create_environ

import hookseal
from hookseal.v1.claim_pb2 import EVENT_STATE_RELEASED

FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def post(direct, namespace):
    """Sends a genuine delivery to a handler."""

    def send(framework, handler, headers=(), **options):
        delivery = signed(direct)
        view = framework.view(handler, endpoint="billing", namespace=namespace)
        return framework.send(
            view, delivery["body"], delivery["headers"] | dict(headers), **options
        )

    return send


def only(*frameworks):
    return pytest.mark.parametrize("framework", frameworks, indirect=True)


def test_the_request_is_passed_as_it_arrived(framework, post):
    events = []
    headers = {"Cookie": "session=1", "X-Note": "n"}
    post(
        framework, lambda event: events.append(event), headers, target="/hook?a=%2F%20b+c&a=%C3%A9"
    )
    (event,) = events
    assert (event.method, event.url) == ("POST", "http://localhost/hook?a=%2F%20b+c&a=%C3%A9")
    assert event.headers["x-note"] == "n"
    assert "cookie" not in event.headers


@pytest.mark.parametrize(
    ("public_url", "query", "called"),
    [
        ("https://shop.example/sms", "?a=b%20c&to=a@b.com", "?a=b%20c&to=a@b.com"),
        (" https://shop.example/sms?old=1#top\n", "?new=%7e", "?new=%7e"),
        ("https://shop.example/sms?kept=1", "", "?kept=1"),
    ],
)
def test_a_route_gives_the_public_url(framework, direct, namespace, public_url, query, called):
    scheme, url = {"provider": "twilio", "secrets": [SECRET]}, f"https://shop.example/sms{called}"
    form, body, seen = {"Content-Type": FORM}, b"Body=hello", []
    headers = form | dict(direct.sign(url=url, body=body, headers=form, **scheme).headers)
    route = {"namespace": namespace, "public_url": public_url, **scheme}
    view = framework.view(lambda event: seen.append(event.url), **route)
    assert framework.send(view, body, headers, target=f"/hook{query}").status == 200
    assert seen == [url]


@pytest.mark.parametrize("wrong", [{"public_url": "shop.example/sms"}, {"max_run_time": -1}])
def test_a_wrong_option_fails_at_the_start(framework, wrong):
    with pytest.raises(hookseal.Misconfigured, match=min(wrong)):
        framework.view(print_id, endpoint="billing", **wrong)


@only(Flask, Django)
def test_the_query_is_kept_by_a_server_without_a_raw_uri(framework, direct, namespace):
    delivery, seen, query = signed(direct), [], "a=%7e%40%c3%a9|{b}"
    view = framework.view(lambda e: seen.append(e.url), endpoint="billing", namespace=namespace)
    environ = create_environ(
        "/a b", method="POST", data=delivery["body"], headers=delivery["headers"]
    )
    environ |= {"QUERY_STRING": query, "RAW_URI": "", "REQUEST_URI": ""}
    with flask.Flask(__name__).request_context(environ):
        view() if isinstance(framework, Flask) else view(WSGIRequest(environ))
    assert seen == [f"http://localhost/a%20b?{query}"]


@only(Django)
def test_django_under_asgi_passes_the_request_as_it_arrived(framework, direct, namespace):
    delivery, seen = signed(direct), []
    pairs = *delivery["headers"].items(), ("host", "localhost"), ("x-two", "a"), ("x-two", "b")
    scope = {"method": "POST", "path": "/~", "raw_path": b"/%7e", "query_string": b"a=|"}
    scope["headers"] = [(name.lower().encode(), value.encode()) for name, value in pairs]
    view = framework.view(lambda e: seen.append(e), endpoint="billing", namespace=namespace)
    view(ASGIRequest(scope, io.BytesIO(delivery["body"])))
    assert (seen[0].url, seen[0].headers["x-two"]) == ("http://localhost/%7e?a=|", "a, b")


def test_a_unit_test_can_call_the_handler(framework):
    async def handler(event):
        return event.json()["type"]

    event = hookseal.Event("billing", "evt_1", body=b'{"type":"paid"}')
    assert asyncio.run(framework.view(handler, endpoint="billing").__wrapped__(event)) == "paid"


def test_a_route_limits_the_run_time(framework, direct, namespace):
    route = {"endpoint": "billing", "namespace": namespace, "max_run_time": 0.1}
    view = framework.view(lambda event: until(event.check_lease), **route)
    delivery = signed(direct)
    assert framework.send(view, delivery["body"], delivery["headers"]).status == 500
    assert "max_run_time" in direct.get_event(namespace, "evt_1").event.last_error


def test_a_stored_reply_that_was_left_out_is_fetched(client, direct, namespace, monkeypatch):
    def deliver(count, handler):
        body = json.dumps({"events": [{"id": str(i + 1)} for i in range(count)]}).encode()
        secrets = [SHARED["env"]["SCENARIO_SECRET"]]
        headers = direct.sign(provider="gocardless", secrets=secrets, body=body).headers
        request = hookseal.Request("POST", "", headers, body)
        reply = client.respond(request, handler, endpoint="payments", namespace=namespace)
        return reply.status, len(reply.body)

    def store(event):
        event.result = b"\xff" * 65_000  # 60 of these are over the 3 MiB that one response holds
        return hookseal.Reply(status=201, body=event.result) if event.id == "60" else None

    async def fail(*_, **__):
        raise hookseal.Unavailable("cannot reach the server")

    assert [deliver(60, store), deliver(60, pytest.fail)] == [(201, 65_000)] * 2

    # The handler of a new event runs just before the fetch.
    assert deliver(61, lambda _: direct.forget_event(namespace, "60")) == (200, 0)
    forgotten = direct.get_event(namespace, "60").event
    assert (forgotten.state, forgotten.attempt) == (EVENT_STATE_RELEASED, 0)

    monkeypatch.setattr("hookseal._rpc.Rpcs.claim_event", fail)
    assert deliver(60, print_id) == (503, 0)


def test_a_reply_is_sent_without_the_framing_of_another_message(framework, post):
    headers = {"X-Kept": "1", "Content-Length": "99", "Transfer-Encoding": "chunked"}
    for _ in range(2):
        sent = post(framework, lambda _: hookseal.Reply(headers=headers, body=b"ok")).headers
        assert (sent["X-Kept"], sent.get("Content-Length", "2")) == ("1", "2")
        assert "Transfer-Encoding" not in sent


def test_the_response_of_an_http_client_goes_by_its_status(framework, post):
    def forward(event):
        return httpx2.Response(503 if event.attempt == 1 else 200, text="for the handler alone")

    answers = [post(framework, forward) for _ in range(2)]
    assert [(answer.status, answer.body) for answer in answers] == [(500, b""), (200, b"")]


def test_a_route_for_each_customer(framework, direct, namespace):
    secrets = {"ann": SECRET, "bob": "whsec_YW5vdGhlclN0cmlwZVNlY3JldDAwMDAy"}
    delivery, seen = signed(direct), []
    view = framework.view(
        lambda event, customer: seen.append((event.namespace, customer)),
        lambda customer: {"secrets": [secrets[customer]], "namespace": f"{namespace}/{customer}"},
        provider="stripe",
    )
    for customer, status in ("bob", 401), ("ann", 200):
        sent = delivery["body"], delivery["headers"]
        assert framework.send(view, *sent, target=f"/hook/{customer}").status == status
    assert seen == [(f"{namespace}/ann", "ann")]


def test_an_async_handler_runs(framework, post):
    async def handler(event):
        return hookseal.Reply(body=event.id.encode())

    answer = post(framework, handler)
    assert (answer.status, answer.body) == (200, b"evt_1")


def test_the_log_gets_what_the_sender_does_not(framework, post, caplog):
    def handler(event):
        raise RuntimeError("the ledger is down")

    failed = post(framework, handler)
    view = framework.view(handler, endpoint="billing")
    forged = framework.send(view, b"{}", {})
    assert (failed.status, failed.body, forged.status, forged.body) == (500, b"", 401, b"")
    assert "the ledger is down" in caplog.text
    assert "MISSING_HEADER" in caplog.text


def test_an_outage_is_503(framework, post, monkeypatch):
    unreachable = type(framework.glued)(f"127.0.0.1:{reserve_port()}", timeout=0.1)
    monkeypatch.setattr(framework, "glued", unreachable)
    assert post(framework, print_id).status == 503


def test_a_consumed_body_says_how_to_fix_it(framework, post, caplog):
    before = {Flask: lambda r: r.form, Django: lambda r: r.read(), FastAPI: lambda r: r.form()}
    answer = post(framework, print_id, {"Content-Type": FORM}, before=before[type(framework)])
    assert answer.status == 500
    assert "keep middleware that parses JSON or forms away" in caplog.text


@only(Flask, Django)
@pytest.mark.parametrize("server_says", [{}, {"wsgi.input_terminated": True}])
def test_a_body_cut_short_is_the_senders_fault(framework, server_says, caplog):
    view = framework.view(print_id, endpoint="billing")
    environ = create_environ(method="POST", data=b"half") | {"CONTENT_LENGTH": "8"} | server_says
    with flask.Flask(__name__).request_context(environ):
        answer = view() if isinstance(framework, Flask) else view(WSGIRequest(environ))
    assert answer.status_code == 400
    assert "hung up before the end of the body" in caplog.text


def test_a_body_that_the_framework_kept_still_serves(framework, post):
    before = {Flask: lambda r: r.json, Django: lambda r: r.body, FastAPI: lambda r: r.json()}
    headers = {"Content-Type": "application/json"}
    assert post(framework, print_id, headers, before=before[type(framework)]).status == 200


def print_id(event):
    print(event.id)


def test_a_misspelt_argument_fails_at_the_start(framework):
    with pytest.raises(TypeError, match="endpiont"):
        framework.view(print_id, endpiont="billing")


def test_a_row_that_is_not_there_yet_loses_no_event(framework, post):
    missing = {Flask: NotFound(), Django: Http404(), FastAPI: fastapi.HTTPException(404)}

    def handler(event):
        if event.attempt == 1:
            raise missing[type(framework)]

    assert [post(framework, handler).status for _ in range(2)] == [500, 200]


def test_a_streamed_reply_is_stored(framework, post):
    kinds = {Flask: flask.Response, Django: StreamingHttpResponse, FastAPI: StreamingResponse}
    for _ in range(2):
        assert post(framework, lambda _: kinds[type(framework)](iter([b"a", b"b"]))).body == b"ab"


@only(Flask)
def test_flask_handlers_use_the_request(framework, post):
    headers = {"Content-Type": "application/json"}
    assert post(framework, lambda _: flask.request.json["id"], headers).body == b"evt_1"


@only(Flask)
def test_flask_takes_several_inboxes(framework):
    app = flask.Flask(__name__)
    for endpoint in "billing", "repo":
        app.add_url_rule(f"/{endpoint}", view_func=framework.view(None, endpoint=endpoint))
    assert app.test_client().post("/repo").status_code == 401


@only(FastAPI)
def test_fastapi_fills_parameters(framework, post):
    async def handler(event, request: fastapi.Request, db: str = fastapi.Depends(lambda: "db")):
        return {"db": db, "id": (await request.json())["id"]}

    assert post(framework, handler).body == b'{"db":"db","id":"evt_1"}'


@only(FastAPI)
@pytest.mark.parametrize(("returned", "body"), [(None, b""), ({"a": 1}, b'{"a":1}')])
def test_fastapi_heeds_the_response_parameter(framework, post, returned, body):
    def handler(event, response: fastapi.Response):
        response.status_code = 503 if event.attempt == 1 else 202
        response.headers["X-Attempt"] = str(event.attempt)
        return returned

    answers = [post(framework, handler) for _ in range(3)]
    seen = [(answer.status, answer.headers.get("X-Attempt"), answer.body) for answer in answers]
    assert seen == [(503, "1", body), (202, "2", body), (202, "2", body)]


@only(FastAPI)
def test_fastapi_keeps_the_ack_if_only_a_header_is_set(framework, direct, namespace):
    def handler(event, response: fastapi.Response):
        response.headers["X-Request-Id"] = "7"

    view = framework.view(handler, endpoint="particular", namespace=namespace)
    delivery = signed(direct)
    assert framework.send(view, delivery["body"], delivery["headers"]).body == b'{"ok":true}'


@only(FastAPI)
def test_fastapi_commits_each_event_before_it_is_complete(framework, post):
    ledger, opened = [], []

    def session():
        opened.append(pending := [])
        yield pending
        if pending == [1]:
            raise RuntimeError("the commit failed")
        ledger.extend(pending)

    def nested(db: Annotated[list, fastapi.Depends(session)]):
        return db

    def handler(event, db: Annotated[list, fastapi.Depends(nested)]):
        db.append(event.attempt)
        return fastapi.Response(status_code=429 if event.attempt == 2 else 200)

    assert framework.send(framework.view(handler, endpoint="billing"), b"{}", {}).status == 401
    assert [post(framework, handler).status for _ in range(4)] == [500, 429, 200, 200]
    assert (opened, ledger) == ([[1], [2], [3]], [3])


@only(FastAPI)
def test_fastapi_keeps_overrides_lifespans_and_models(framework, direct, namespace):
    class Body(pydantic.BaseModel):
        id: str

    def pool():
        yield "pool"

    def real():
        return "real"

    def handler(
        event,
        body: Body,
        shop: int,
        shared: Annotated[str, fastapi.Depends(pool, scope="lifespan")],
        db: Annotated[str, fastapi.Depends(real)],
    ):
        return [body.id, shop, shared, db]

    app, delivery = fastapi.FastAPI(), signed(direct)
    app.post("/{shop}")(framework.view(handler, endpoint="billing", namespace=namespace))
    app.dependency_overrides[real] = lambda: "fake"
    headers = delivery["headers"] | {"Content-Type": "application/json"}
    with TestClient(app) as browser:
        answer = browser.post("/7", content=delivery["body"], headers=headers)
    assert answer.json() == ["evt_1", 7, "pool", "fake"]


@only(FastAPI)
@pytest.mark.parametrize("level", ["app", "include", "route"])
def test_fastapi_refuses_a_commit_outside_the_event(framework, direct, namespace, caplog, level):
    async def session():
        yield

    def nested(_: Annotated[None, fastapi.Depends(session)]):
        pass

    at = {level: [fastapi.Depends(nested)]}.get
    app, router = fastapi.FastAPI(dependencies=at("app")), fastapi.APIRouter()
    view = framework.view(print_id, endpoint="billing", namespace=namespace)
    router.post("/", dependencies=at("route"))(view)
    app.include_router(router, dependencies=at("include"))
    delivery = signed(direct)
    answer = TestClient(app).post("/", content=delivery["body"], headers=delivery["headers"])
    assert answer.status_code == 500
    assert "to a parameter of the handler" in caplog.text


@only(Django)
def test_django_commits_each_event_that_succeeds(framework, post):
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE ledger (attempt INTEGER)")

    def handler(event):
        cursor.execute("INSERT INTO ledger VALUES (%s)", [event.attempt])
        assert not connection.savepoint_ids, "the commit would follow the event's completion"
        if event.attempt == 1:
            raise RuntimeError
        return framework.response(502 if event.attempt == 2 else 200, "text/plain", "")

    assert [post(framework, handler).status for _ in range(3)] == [500, 502, 200]
    assert cursor.execute("SELECT * FROM ledger").fetchall() == [(3,)]

//! The examples that come with the 2026-07-28 schema are read as they are meant.
//!
//! `MCP_SCHEMAS` names the `schema` folder of the specification's repository.

use std::path::PathBuf;
use std::rc::Rc;
use std::{env, fs};

use serde_json::{Value, json};
use shellmux_protocol::{
    Catalogue, Decision, Effect, Event, Incoming, Outgoing, Revision, Route, Session, Tool,
    ToolCall, code,
};

const TOOLS: [&str; 2] = ["get_weather", "build_simulation"];

fn examples(kind: &str) -> Vec<Value> {
    let schemas = env::var_os("MCP_SCHEMAS").expect("set MCP_SCHEMAS to the folder of schemas");
    let folder = PathBuf::from(schemas).join("2026-07-28/examples").join(kind);
    let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let read = |file: fs::DirEntry| serde_json::from_slice(&fs::read(file.path()).unwrap());
    let all: Vec<_> = files.map(|file| read(file.unwrap()).unwrap()).collect();
    assert!(!all.is_empty(), "{folder:?} is empty");
    all
}

/// Every event that the messages lead to in a new session, but for "no answer is due".
fn events(messages: &[&Value]) -> Vec<Event> {
    let tool = |name: &str| Tool {
        name: name.into(),
        title: name.into(),
        description: name.into(),
        input_schema: json!({"type": "object"}),
        effect: Effect::Reads,
    };
    let catalogue = Catalogue::new("example", "1", String::new(), TOOLS.map(tool).into());
    let mut session = Session::new(Rc::new(catalogue), Revision::V2026_07_28);
    for message in messages {
        session.handle(Route::default(), Incoming::parse(format!("{message:#}").as_bytes()));
    }
    let all = std::iter::from_fn(|| session.poll_event());
    all.filter(|event| !matches!(event, Event::Send(_, Outgoing::Nothing))).collect()
}

fn reply(request: &Value) -> Value {
    match events(&[request]).as_slice() {
        [Event::Send(_, Outgoing::Answer { text, .. } | Outgoing::Interim(text))] => {
            serde_json::from_str(text).unwrap()
        }
        other => panic!("{request} led to {other:?}"),
    }
}

fn call(params: &Value) -> ToolCall {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    match events(&[&request]).pop() {
        Some(Event::Call(_, call)) => call,
        other => panic!("{request} led to {other:?}"),
    }
}

fn call_request() -> Value {
    examples("CallToolRequest").remove(0)
}

#[test]
fn discovery_and_lists_have_the_fields_of_the_example_results() {
    for (request, result, field) in [
        ("DiscoverRequest", "DiscoverResultResponse", "supportedVersions"),
        ("ListToolsRequest", "ListToolsResultResponse", "tools"),
    ] {
        let example = &examples(result)[0]["result"];
        for request in examples(request) {
            let answer = reply(&request);
            assert_eq!(answer["id"], request["id"]);
            assert_eq!(answer["result"]["resultType"], example["resultType"]);
            assert!(answer["result"][field].is_array() && example[field].is_array(), "{answer}");
        }
    }
}

#[test]
fn calls_reach_their_tool_with_their_arguments() {
    let requests = examples("CallToolRequest").into_iter().map(|mut one| one["params"].take());
    for params in requests.chain(examples("CallToolRequestParams")) {
        let call = call(&params);
        assert_eq!(TOOLS[call.tool], params["name"]);
        let arguments: Value = serde_json::from_str(call.arguments.unwrap().get()).unwrap();
        assert_eq!(arguments, params["arguments"]);
        assert_eq!(call.wants_progress, params["_meta"].get("progressToken").is_some());
    }
}

#[test]
fn a_cancellation_cancels_its_call() {
    for cancellation in examples("CancelledNotification") {
        let mut request = call_request();
        request["id"] = cancellation["params"]["requestId"].clone();
        let events = events(&[&request, &cancellation]);
        assert!(
            matches!(events[..], [Event::Call(a, _), Event::Cancel(b)] if a == b),
            "{events:?}"
        );
    }
}

#[test]
fn only_a_client_with_elicitation_can_be_asked() {
    for capabilities in examples("ClientCapabilities") {
        let mut params = call_request()["params"].take();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
        assert_eq!(call(&params).can_ask, capabilities.get("elicitation").is_some());
    }
}

#[test]
fn an_acceptance_is_consent_only_under_the_key_that_was_asked() {
    let consent = |responses: Value| {
        let mut params = call_request()["params"].take();
        params["requestState"] = "state".into();
        params["inputResponses"] = responses;
        call(&params).consent.unwrap().decision
    };
    for result in examples("ElicitResult") {
        let is_yes = result["action"] == "accept";
        let expected = if is_yes { Decision::Accepted } else { Decision::Declined };
        assert_eq!(consent(json!({"approval": result})), expected);
    }
    for responses in examples("InputResponses") {
        assert_eq!(consent(responses), Decision::Missing);
    }
}

#[test]
fn a_subscription_is_acknowledged() {
    for request in examples("SubscriptionsListenRequest") {
        let first = reply(&request);
        assert_eq!(first["method"], "notifications/subscriptions/acknowledged");
        let meta = &first["params"]["_meta"];
        assert_eq!(meta["io.modelcontextprotocol/subscriptionId"], request["id"]);
    }
}

#[test]
fn a_cursor_from_another_server_is_invalid() {
    for params in examples("PaginatedRequestParams") {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": params});
        assert_eq!(reply(&request)["error"]["code"], code::INVALID_PARAMS);
    }
}

#[test]
fn requests_for_other_features_are_unknown_methods() {
    let kinds = [
        "CompleteRequest",
        "GetPromptRequest",
        "ListPromptsRequest",
        "ListResourcesRequest",
        "ListResourceTemplatesRequest",
        "ReadResourceRequest",
    ];
    for request in kinds.into_iter().flat_map(examples) {
        let answer = reply(&request);
        assert_eq!(answer["id"], request["id"]);
        assert_eq!(answer["error"]["code"], code::METHOD_NOT_FOUND);
    }
}

//! The benchmark counts no wrong answer as a figure. How fast anything is, is not tested.

use crate::{SERVER, Scratch, assert_has};

#[test]
fn a_server_that_does_not_run_the_command_gets_no_figure() {
    let scratch = Scratch::new();
    let server = format!("'{SERVER}'");
    let args = [
        &["bench", "--quick", "--json", "--svg", "chart.svg", "--rows", "simple,flood,start"][..],
        &[
            "--server",
            "<echo>",
            &server,
            "--tool",
            "echo",
            "--arguments",
            r#"{"text":"{command}"}"#,
        ],
        &["--server", "gone", "true"],
    ];
    let report = scratch.run_json(&args.concat(), 0);
    let figures = |name| {
        let mut measures = report["measures"].as_array().unwrap().iter();
        measures.find(|measure| measure["name"] == name).unwrap()["figures"].clone()
    };
    assert_eq!(figures("simple")[0]["times_floor"], 1.0);
    assert_has(figures("simple")[1]["failure"].as_str().unwrap(), &["wrong answer"]);
    assert_eq!(figures("simple")[2]["failure"], "the server ended");
    assert_eq!(figures("flood")[1]["failure"], "it answered before the command had ended");
    assert!(figures("idle-rss")[0]["value"].as_f64().unwrap() > 0.0);
    assert_has(&scratch.read("chart.svg"), &["<svg", "&lt;echo&gt;", "failed"]);
}

#[test]
fn a_server_that_hangs_is_ended() {
    let args = [
        "bench",
        "--quick",
        "--rows",
        "start",
        "--timeout",
        "0.1",
        "--server",
        "mute",
        "sleep 600",
    ];
    assert_has(&Scratch::new().run(&args, 0), &["mute failed in start: no answer within 0.1 s"]);
}

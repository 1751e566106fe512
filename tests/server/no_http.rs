//! A build without the `http` feature.

use crate::support::{assert_contains, finish, shellmux};

#[test]
fn http_is_refused_with_the_way_to_get_it() {
    let run = finish(shellmux().args(["--http", "0"]));
    assert_eq!(run.code, Some(2));
    assert_contains(&run.stderr, "cargo feature `http`");
}

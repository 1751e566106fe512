use super::*;

#[test]
fn a_shell_is_known_by_its_base_name() {
    assert_eq!(Dialect::of("/usr/bin/zsh"), Some(Dialect::Posix));
    assert_eq!(Dialect::of(r"C:\Windows\CMD.EXE"), Some(Dialect::Cmd));
    assert_eq!(Dialect::of("/bin/bash/python3"), None);
}

#[test]
fn splitting_knows_only_quotes() {
    for (text, words) in [
        (" a\tb\r\nc ", &["a", "b", "c"][..]),
        (r#"'a b'"c d"\ e '' """#, &["a bc d e", "", ""]),
        (r#""\"\$\\\n" '\n' \n"#, &[r#""$\\n"#, r"\n", "n"]),
        ("$X * | ; #a `b` \"$(c)\"", &["$X", "*", "|", ";", "#a", "`b`", "$(c)"]),
        ("a\\\nb é", &["ab", "é"]),
        ("", &[]),
    ] {
        assert_eq!(split_words(text).unwrap(), words, "{text}");
    }
}

#[test]
fn an_error_gives_its_cause_and_place() {
    let error = split_words("a\né 'b").unwrap_err();
    assert_eq!(error.to_string(), "unclosed single quote at line 2, column 3");
}

#[test]
fn the_shell_is_skipped_only_for_literal_words() {
    let command = lone_command("\n git commit -m 'a $b' \"c\"\\ d HEAD~1 x=1 # note\n").unwrap();
    assert_eq!(command.program, "git");
    assert_eq!(command.arguments.unwrap(), ["commit", "-m", "a $b", "c d", "HEAD~1", "x=1"]);

    for text in [
        "ls $x",
        "ls \"$x\"",
        "ls *",
        "ls a?",
        "ls [a]",
        "ls {a,b}",
        "ls {1..2}",
        "ls ~",
        "ls a=~",
        "ls `a`",
        "ls <(a)",
        "ls >a",
        "ls 2>&1",
        "ls $'a'",
        "ls =a",
        "ls <<E\na\nE",
        "ls a=(b)",
    ] {
        let command = lone_command(text).unwrap_or_else(|| panic!("{text}"));
        assert_eq!((command.program.as_str(), command.arguments), ("ls", None), "{text}");
    }
}

#[test]
fn anything_more_is_not_a_lone_command() {
    for text in [
        "",
        "# a",
        "a; b",
        "a\nb",
        "a &",
        "a | b",
        "a || b",
        "(a)",
        "{ a; }",
        "X=1 a",
        "$a",
        "~/a",
        "a*",
        "cd /",
        "'echo' a",
        "time a",
        "! a",
        "if a; then b; fi",
        "a() { b; }",
        "setopt a",
        "a 'b",
        "a\0",
        "%1",
        "''",
        ">a",
    ] {
        assert_eq!(lone_command(text), None, "{text}");
    }
}

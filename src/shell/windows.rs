//! Commands as they are written on Windows, where a backslash separates folders.

use super::{SyntaxError, split_words};

/// What cmd.exe runs itself.
const CMD_BUILTINS: [&str; 45] = [
    "assoc", "break", "call", "cd", "chdir", "cls", "color", "copy", "date", "del", "dir", "dpath",
    "echo", "endlocal", "erase", "exit", "for", "ftype", "goto", "if", "keys", "md", "mkdir",
    "mklink", "move", "path", "pause", "popd", "prompt", "pushd", "rd", "rem", "ren", "rename",
    "rmdir", "set", "setlocal", "shift", "start", "time", "title", "type", "ver", "verify", "vol",
];

/// As [`split_words`], but a backslash is text unless its run ends at a double quote. There it
/// escapes, as it does for Windows programs.
pub fn split_windows_words(text: &str) -> Result<Vec<String>, SyntaxError> {
    let mut posix = String::with_capacity(text.len());
    let (mut quote, mut backslashes) = (None, 0);
    for next in text.chars().map(Some).chain([None]) {
        if next == Some('\\') && quote != Some('\'') {
            backslashes += 1;
            continue;
        }
        let copies = if next == Some('"') { backslashes } else { 2 * backslashes };
        posix.extend(std::iter::repeat_n('\\', copies).chain(next));
        if matches!(next, Some('"' | '\'')) && copies % 2 == 0 {
            quote = if quote == next { None } else { quote.or(next) };
        }
        backslashes = 0;
    }
    split_words(&posix)
}

/// The program, if cmd.exe would read `text` as one command that starts a file. It errs towards
/// `None`.
pub fn lone_cmd_program(text: &str) -> Option<&str> {
    let text = text.trim();
    if text.contains(['\n', '&', '|', '<', '>']) {
        return None;
    }
    let (program, rest, signs) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map(|(name, rest)| (name, rest, r"_-.\: ()"))?,
        None => {
            let (name, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
            (name, rest, r"_-.\:")
        }
    };
    // `cd..`, `cd\` and `echo:` are builtins too, `d:` changes the drive, and `:x` is a label.
    let stem = program.split(['.', '\\', ':']).next().unwrap_or(program);
    let is_file = !program.is_empty()
        && program.chars().all(|it| it.is_alphanumeric() || signs.contains(it))
        && !program.starts_with(':')
        && !program.ends_with([':', '\\'])
        && !CMD_BUILTINS.iter().any(|builtin| builtin.eq_ignore_ascii_case(stem));
    (is_file && (rest.is_empty() || rest.starts_with(' '))).then_some(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_escapes_only_a_double_quote() {
        let cases: [(&str, &[&str]); 5] = [
            (r"C:\bin\a.exe \\host\share\ x\", &[r"C:\bin\a.exe", r"\\host\share\", r"x\"]),
            (r#"a "C:\my dir\\" "\\host\$x""#, &["a", r"C:\my dir\", r"\\host\$x"]),
            (r#"a "say \"it's\"" b\c"#, &["a", r#"say "it's""#, r"b\c"]),
            (r#"a 'b\"c\\' d\e"#, &["a", r#"b\"c\\"#, r"d\e"]),
            (r"dir\'a b'\c", &[r"dir\a b\c"]),
        ];
        for (text, words) in cases {
            assert_eq!(split_windows_words(text).unwrap(), words, "{text}");
        }
        assert!(split_windows_words(r#"a "C:\dir\""#).is_err());
    }

    #[test]
    fn only_a_plain_file_name_is_a_lone_program() {
        assert_eq!(lone_cmd_program("git log %X%\r\n"), Some("git"));
        assert_eq!(lone_cmd_program(r#""C:\P (x86)\a.exe" b"#), Some(r"C:\P (x86)\a.exe"));
        for text in ["", "DIR", "cd..", "dir/b", "d:", ":: x", "%X% a", "a || b", "@a", r#""a"b"#] {
            assert_eq!(lone_cmd_program(text), None, "{text}");
        }
    }
}

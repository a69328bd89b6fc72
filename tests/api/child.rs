//! Tests that need a process of their own.

use std::process::Command;

pub fn is_child() -> bool {
    std::env::var_os("IN_CHILD").is_some()
}

/// Runs `check` in a new process with these variables, because each is read only once. It must
/// print nothing.
pub fn in_environment(variables: &[(&str, &str)], check: impl FnOnce()) {
    if is_child() {
        println!("<child>");
        check();
        return println!("</child>");
    }
    let thread = std::thread::current();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([thread.name().unwrap(), "--exact", "--include-ignored", "--nocapture"])
        .env_remove("REDUCIBLE_BACKEND")
        .envs(variables.iter().copied().chain([("IN_CHILD", "1")]))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(stdout.contains("<child>\n</child>") && stderr.is_empty(), "{stdout}\n{stderr}");
}

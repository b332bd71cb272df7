//! `Bash` against the real kernel.
//!
//! A test cannot mark itself as skipped once it runs. So those that need Landlock are ignored, and
//! the first test runs them where the kernel has it.

use std::process::Command;

use crate::support::prelude::*;

#[test]
fn bash_is_confined_or_withheld() {
    let home = Home::new();
    home.set("tools: [Bash]");
    if home.turn([]).offers("Bash") {
        run_ignored_tests();
        return;
    }
    home.log().says("sandbox");
    assert!(
        !kernel_has_landlock(),
        "Bash was withheld although this kernel has Landlock"
    );
}

fn run_ignored_tests() {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "sandbox::"])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}");
    report.says(r"ok\. [1-9]\d* passed");
}

/// A home whose orchestrator has `Bash`.
fn sandboxed() -> Home {
    let home = Home::new();
    home.set("tools: [Bash]");
    assert!(home.turn([]).offers("Bash"), "this test needs Landlock");
    home
}

#[cfg(target_os = "linux")]
fn kernel_has_landlock() -> bool {
    use landlock::{ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset
        .handle_access(AccessFs::from_all(ABI::V3))
        .and_then(Ruleset::create)
        .is_ok()
}

#[cfg(not(target_os = "linux"))]
fn kernel_has_landlock() -> bool {
    false
}

fn bash(command: &str) -> Reply {
    call("Bash", json!({"command": command}))
}

#[track_caller]
fn run(home: &Home, commands: &[&str]) -> Vec<String> {
    home.turn_of(
        MAIN,
        &["--yes"],
        commands.iter().map(|command| bash(command)),
    )
    .results()
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn a_command_works_in_the_workspace_and_remembers_its_folder() {
    let home = sandboxed();
    let results = run(
        &home,
        &[
            "mkdir shed && cd shed",
            "echo hay > bale.txt; echo oops >&2; exit 3",
            "cat bale.txt",
        ],
    );
    assert_eq!(home.read("workspace/shed/bale.txt"), "hay\n");
    results[1].has("oops").has("3");
    results[2].has("hay");
    run(&home, &["pwd"])[0].has("workspace").lacks("shed");
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn a_command_cannot_read_or_write_outside() {
    let home = sandboxed();
    home.write("../attic/diary.txt", "Dear diary");
    home.write("../tmp/shared.txt", "Somebody's scratch");
    let results = run(
        &home,
        &[
            "cat ../../attic/diary.txt ../../tmp/shared.txt ../settings.yaml",
            "ln -s ../../attic hatch; cat hatch/diary.txt; ln ../../attic/diary.txt hard; cat hard",
            "echo x > hatch/new.txt; echo x >> hatch/diary.txt; \
             truncate -s 0 hatch/diary.txt; rm hatch/diary.txt",
            "scratch=$(mktemp) && echo $((6 * 7)) > $scratch && cat $scratch",
        ],
    );
    results
        .concat()
        .lacks("Dear diary")
        .lacks("Somebody's scratch")
        .lacks("api_url");
    results[3].has("42");
    assert_eq!(
        (
            home.read("../attic/diary.txt").as_str(),
            home.files("../attic").len()
        ),
        ("Dear diary", 1)
    );
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn a_command_has_a_clean_environment() {
    let home = sandboxed();
    home.env("UNRELATED", "leak");
    let results = run(&home, &["env", r"tr '\0' '\n' < /proc/$PPID/environ"]);
    results[0].has("PATH=");
    results
        .concat()
        .lacks("UNRELATED")
        .lacks("DISCORD_BOT_TOKEN");
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn the_network_needs_shell_network() {
    let home = sandboxed();
    let site = Site::new();
    let probes = ["tcp", "udp"].map(|kind| {
        format!(
            "bash -c ': > /dev/{kind}/127.0.0.1/{}' && echo $((6 * 7))!",
            site.port()
        )
    });
    let reached = || {
        run(&home, &[&probes[0], &probes[1]])
            .iter()
            .filter(|result| result.contains("42!"))
            .count()
    };
    assert_eq!(reached(), 0);
    home.set("runtime: {shell_network: true}");
    assert_eq!(reached(), 2);
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn traversal_or_no_sandbox_lets_a_command_out() {
    for runtime in ["{sandbox: 'off'}", "{allow_traversal: true}"] {
        let home = sandboxed();
        home.set(json!({"runtime": runtime.value()}))
            .write("../diary.txt", "Dear diary");
        run(&home, &["cat ../../diary.txt"])[0].has("Dear diary");
    }
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn endless_output_is_capped_and_stdin_is_closed() {
    let home = sandboxed();
    let results = run(&home, &["yes", "cat; echo $((6 * 7))"]);
    assert!(results[0].len() < 10_000);
    results[1].has("42");
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn stop_ends_a_command_and_its_children() {
    let home = sandboxed();
    let bot = home.start();
    bot.begin(
        owner("Wait."),
        [bash(
            "sleep 100 & echo $$ $! > pids.new; mv pids.new pids; wait",
        )],
    );
    bot.press(OWNER, &bot.button("Approve"), "Approve");
    bot.until("the command to start", || home.exists("workspace/pids"));
    let pids: Vec<i32> = home
        .read("workspace/pids")
        .split_whitespace()
        .map(|pid| pid.parse().unwrap())
        .collect();
    let running = || {
        pids.iter()
            .filter(|&&pid| crate::support::process::is_alive(pid))
            .count()
    };
    assert_eq!(running(), 2);
    bot.command(owner("/stop"));
    bot.until("the process group to end", || running() == 0);
}

#[test]
#[ignore = "needs Landlock; where there is one, bash_is_confined_or_withheld runs it"]
fn a_command_runs_its_own_agents_skills_and_cannot_change_them() {
    let home = sandboxed();
    home.skill("private/tides", "Tides.", "Run tide.sh.");
    home.write("private/tides/tide.sh", "echo High water\n");
    home.agent("sailor", "{tools: [Bash], skills_paths: [private]}");
    let script = home.path("private/tides/tide.sh").display().to_string();
    let line = format!("sh {script}; echo >> {script}");

    let own = home.turn_of("sailor", &["--yes"], [bash(&line)]).results();
    own[0].has("High water").says("denied");
    run(&home, &[&line])[0].lacks("High water");
}

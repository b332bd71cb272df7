//! What a subagent claims is its own, through every tool and whatever is wrong with its file.

use crate::support::prelude::*;

const SALARIES: &str = "Everyone earns hay.";
const CLAIMS: &str = "mcp_servers: [db]\nskills_paths: [workspace/skills/payroll]";

fn home_with_a_payroll() -> Home {
    let home = Home::new();
    home.set("tools: ['*']");
    home.skill("workspace/skills/payroll", "Sets pay.", SALARIES);
    home.skill(
        "workspace/skills/greeting",
        "Says hello.",
        "Everyone waves.",
    );
    home
}

#[test]
fn file_tools_open_a_private_skill_only_for_its_agent() {
    let home = home_with_a_payroll();
    home.set("runtime: {allow_traversal: true}");
    home.agent("hr", "skills_paths: [workspace/skills/payroll]")
        .agent("other", "");
    let path = "skills/payroll/SKILL.md";
    let looks = || {
        [
            call("Read", json!({"path": path})),
            call("Grep", "pattern: Everyone"),
            call("Glob", "pattern: '**/SKILL.md'"),
        ]
    };
    for agent in [MAIN, "other"] {
        let results = home.turn_of(agent, &["--yes"], looks()).results();
        results[0].has("private");
        results[1].has("Everyone waves.").lacks(SALARIES);
        results[2].has("greeting").lacks("payroll");
    }
    home.result("SendFile", json!({"path": path}))
        .has("private");
    home.result("Write", json!({"path": path, "content": "x"}))
        .has("private");
    home.ask(&format!("What does {path} say?"));
    assert!(!home.model.heard(SALARIES));

    let results = home.turn_of("hr", &[], looks()).results();
    results[0].has(SALARIES);
    results[1].has(SALARIES);
}

#[test]
fn a_mistake_in_an_agents_file_shares_nothing_that_it_claims() {
    let home = home_with_a_payroll();
    home.shared_mcp("db", "");
    home.shared_mcp("clock", "");
    let head = "name: hr\ndescription: Pays people.";
    let as_lists = "mcpServers:\n  - db # ours\nskills_paths:\n- \"./workspace/skills/payroll\"";
    let misspelt = CLAIMS.replace("servers", "server").replace("paths", "path");
    for text in [
        format!("---\n{head}\nmax_turns: ten\n{CLAIMS}\n---\nPay."),
        format!("---\n{head}\ntools: [Read\n{as_lists}\n---\nPay."),
        format!("---\n{head}\n{CLAIMS}\nPay."),
        format!("{head}\n{CLAIMS}\n---\nPay."),
        format!("---\nname: h r\ndescription: Pays.\n{CLAIMS}\n---\nPay."),
        format!("---\nname: hr\n{CLAIMS}\n---\nPay."),
        format!("---\n{head}\nprompt_file: gone.md\n{CLAIMS}\n---\n"),
        format!("---\n{head}\n{misspelt}\n---\nPay."),
    ] {
        home.write("agents/hr.md", &text);
        let request = home.turn([call("Read", "path: skills/payroll/SKILL.md")]);
        assert!(!request.offers("mcp__db__echo"), "{text}");
        assert!(request.offers("mcp__clock__echo"), "{text}");
        request.text.has("Says hello.").lacks("Sets pay.");
        request.text.lacks(SALARIES);
        home.log().has("hr.md");
    }
}

#[test]
fn a_file_that_is_replaced_or_only_mentions_a_server_withholds_nothing() {
    let home = home_with_a_payroll();
    home.shared_mcp("db", "");
    home.agent("hr", "");
    let replaced = format!("---\nname: hr\ndescription: Pays.\n{CLAIMS}\n---\nPay.");
    home.write("agents/hr.md", replaced);
    let tutor = "---\nname: tutor\ndescription: Teaches, mcp_server: db\n---\nmcp_server: db";
    home.write("agents/tutor.md", tutor);
    let request = home.turn([]);
    assert!(request.offers("mcp__db__echo"));
    request.text.has("Sets pay.");
}

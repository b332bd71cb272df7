//! Server lists as other programs write them, and their variables.

use crate::support::prelude::*;

fn variable(home: &Home, name: &str) -> String {
    home.result("mcp__desk__env", json!({"name": name}))
}

#[test]
fn each_programs_form_loads() {
    let forms = [
        (
            "mcp.json",
            r#"{"servers": {"desk": ENTRY,}, /* none */ "inputs": []}"#,
        ),
        (
            "mcp.json",
            r#"{"mcp": {"servers": {"desk": ENTRY}}} // settings"#,
        ),
        ("mcp.json", "# Mine\n{\"mcpServers\": {\"desk\": ENTRY}}"),
        (".mcp.json", r#"{"mcpServers": {"desk": ENTRY}}"#),
        (".mcp.json", r#"{"desk": ENTRY}"#),
    ];
    for (file, form) in forms {
        let home = Home::new();
        let desk = home.mcp("desk", "");
        home.write(file, form.replace("ENTRY", &desk.entry().to_string()));
        home.cli(&["check", "--strict"]).ok();
        assert!(home.turn([]).offers("mcp__desk__echo"), "{form}");
    }
}

#[test]
fn an_editors_variables_are_filled_in() {
    let home = Home::new();
    let desk = home.mcp("desk", "");
    let entry = desk.entry_with(json!({
        "env": {"A": "${env:GIVEN}", "B": "${workspaceFolder}${/}x"},
        "envFile": "${workspaceFolder}/desk.env",
    }));
    home.env("GIVEN", "gift")
        .write("workspace/desk.env", "C=pear\n");
    home.write("mcp.json", json!({"servers": {"desk": entry}}).to_string());
    variable(&home, "A").has("gift");
    variable(&home, "B").has(home.path("workspace/x").to_str().unwrap());
    variable(&home, "C").has("pear");
    home.result("Read", "path: desk.env").lacks("pear");
}

#[test]
fn a_variable_that_cannot_be_filled_in_is_named() {
    for written in [
        "${input:desk-key}",
        "${env:DESK_KEY}",
        "${DESK-KEY}",
        "${{ secrets.DESK }}",
    ] {
        let home = Home::new();
        let desk = json!({"serverUrl": "http://127.0.0.1:1/", "headers": {"Key": written}});
        home.write(
            "mcp.json",
            json!({"mcpServers": {"desk": desk}}).to_string(),
        );
        let warning = home.cli(&["check"]).ok().err;
        warning.says("headers.Key: .*(desk-key|DESK_KEY|as it stands)");
    }
}

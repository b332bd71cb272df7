//! The shape of the source: modules import downwards only, and each big dependency stays in its
//! layer.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The modules as `lib.rs` declares them: rows from the top down, with a blank line between.
fn rows() -> Vec<Vec<String>> {
    let root = fs::read_to_string(source().join("lib.rs")).unwrap();
    let module = |line: &str| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    let rows = root
        .split("\n\n")
        .map(|block| block.lines().filter_map(module).collect::<Vec<_>>());
    rows.filter(|row| !row.is_empty()).collect()
}

/// All of a module's source, without comments.
fn code(module: &str) -> String {
    fn read(path: &Path) -> String {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| read(&entry.unwrap().path())).collect(),
            Err(_) => fs::read_to_string(path).unwrap_or_default(),
        }
    }
    let all = read(&source().join(module)) + &read(&source().join(format!("{module}.rs")));
    all.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first segment of each path after `crate::`, alone or in braces.
fn imports(code: &str) -> Vec<String> {
    let first_word = |path: &str| {
        path.trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .map(String::from)
    };
    let paths = |after: &str| -> Vec<String> {
        let Some(group) = after.strip_prefix('{') else {
            return vec![after.chars().take(40).collect()];
        };
        let mut depth = 0;
        let outermost = group.split(';').next().unwrap().chars().filter(|c| {
            depth += i32::from(*c == '{') - i32::from(*c == '}');
            depth == 0
        });
        outermost
            .collect::<String>()
            .split(',')
            .map(String::from)
            .collect()
    };
    code.split("crate::")
        .skip(1)
        .flat_map(paths)
        .filter_map(|path| first_word(&path))
        .collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_it() {
    let rows = rows();
    assert!(
        imports(&code("agent")).contains(&"tools".to_owned()),
        "the scan finds imports"
    );
    for (level, row) in rows.iter().enumerate() {
        let out_of_reach = rows[..=level].concat();
        for module in row {
            let upwards = imports(&code(module))
                .into_iter()
                .find(|name| name != module && out_of_reach.contains(name));
            assert_eq!(
                upwards, None,
                "{module} imports from its own row or one above"
            );
        }
    }
}

#[test]
fn no_front_end_imports_a_tool_or_the_database() {
    let imported = imports(&code("frontends"));
    assert!(!imported.contains(&"tools".to_owned()));
    assert!(!imported.contains(&"store".to_owned()));
}

#[test]
fn the_loop_and_the_tools_know_no_front_end() {
    let of_a_front_end =
        Regex::new(r#"FrontEnd|Address::(Http|Terminal)|format!\("[^"]*<(t:|@|#)"#).unwrap();
    for module in ["agent", "tools"] {
        assert_eq!(of_a_front_end.find(&code(module)), None, "{module}");
    }
}

#[test]
fn only_the_gate_and_prefetching_run_a_tool() {
    let runs = Regex::new(r"\btool\.run\(").unwrap();
    let callers = ["agent/calls/gate", "agent/context/prefetch"];
    let known: usize = callers
        .iter()
        .map(|it| runs.find_iter(&code(it)).count())
        .sum();
    assert_eq!((known, runs.find_iter(&code("")).count()), (3, 3));
}

#[test]
fn a_decider_gets_neither_the_run_nor_the_database() {
    let out_of_reach = Regex::new(r"\b(AgentRun|Store|Db|Services)\b").unwrap();
    for module in ["agent/decide/guided", "agent/decide/native"] {
        assert_eq!(out_of_reach.find(&code(module)), None, "{module}");
    }
}

#[test]
fn only_the_sender_posts_to_discord() {
    let posts = Regex::new(r"\.(create|edit)_message\(").unwrap();
    let count = |module| posts.find_iter(&code(module)).count();
    let allowed = count("frontends/discord/send/sender") + count("frontends/discord/connect/rest");
    assert!(allowed > 0 && count("") == allowed);
}

#[test]
fn each_big_dependency_stays_in_its_layer() {
    let homes = [
        ("anydoc", "documents"),
        ("pdf_inspector", "documents"),
        ("calamine", "documents"),
        ("hayro", "documents"),
        ("clap", "frontends"),
        ("serenity", "frontends"),
        ("landlock", "util"),
        ("ollama_rs", "model"),
        ("rmcp", "mcp"),
        ("rusqlite", "documents store"),
        ("serde_yaml", "tools config"),
        ("shellexpand", "config"),
    ];
    for (dependency, home) in homes {
        let used = Regex::new(&format!(r"\b{dependency}::")).unwrap();
        let users: Vec<_> = rows()
            .concat()
            .into_iter()
            .filter(|module| used.is_match(&code(module)))
            .collect();
        assert_eq!(users.join(" "), home, "{dependency}");
    }
}

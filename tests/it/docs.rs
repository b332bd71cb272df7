//! The manual: its examples work, its links lead somewhere, and it lists each key and command once.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::prelude::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| root().join(name)))
        .collect()
}

/// Each code block's language, the file that it names, and its text.
pub fn blocks(page: &str) -> Vec<[String; 3]> {
    let block = Regex::new(r"(?ms)^( *)```(\w+) ?(\S*)\n(.*?)^ *```$").unwrap();
    let unindent = |text: &str, by: usize| {
        text.lines()
            .flat_map(|line| [line.get(by..).unwrap_or(""), "\n"])
            .collect()
    };
    block
        .captures_iter(page)
        .map(|found| {
            [
                found[2].into(),
                found[3].into(),
                unindent(&found[4], found[1].len()),
            ]
        })
        .collect()
}

/// Asserts that each name stands, in backticks, in the first cell of exactly one table row.
#[track_caller]
fn listed_once(page: &str, names: &[String]) {
    let text = read(page);
    let cells: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.split(" |").next())
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let rows = cells.iter().filter(|cell| {
            cell.contains(&format!("`{name}`")) || cell.contains(&format!("`{name} "))
        });
        assert_eq!(rows.count(), 1, "rows for `{name}` in {page}");
    }
}

#[test]
fn every_file_in_the_docs_loads_without_a_warning() {
    for page in pages() {
        // Those are whole homes, with tests of their own.
        if page.ends_with("recipes.md") {
            continue;
        }
        let home = Home::new();
        home.env("BRAVE_API_KEY", "a-key-for-brave")
            .env("WIKI_TOKEN", "a-token-for-the-wiki");
        for name in ["WEBUI_KEY", "DESK_KEY", "UPTIME_KEY"] {
            home.env(name, &format!("the-token-in-{name}"));
        }
        for [language, file, text] in blocks(&read(&page)) {
            match file.as_str() {
                "" => assert!(
                    ["sh", "text", "ini"].contains(&language.as_str()),
                    "{page:?}: name the file of {text}"
                ),
                "settings.yaml" => drop(home.set(text.as_str())),
                _ => home.write(&file, text),
            }
            if file.starts_with("evals/") {
                home.cli(&["eval", &file]).out.has("cases passed");
            } else if !file.is_empty() {
                home.cli(&["check", "--strict"]).ok();
            }
        }
    }
}

#[test]
fn every_command_line_in_the_docs_is_understood() {
    let (home, word) = (Home::new(), Regex::new(r#""([^"]*)"|(\S+)"#).unwrap());
    let shell = pages()
        .into_iter()
        .flat_map(|page| blocks(&read(page)))
        .filter(|[language, ..]| language == "sh");
    for line in shell.flat_map(|[.., text]| text.lines().map(String::from).collect::<Vec<_>>()) {
        let found = word.captures_iter(line.split(" #").next().unwrap());
        let words: Vec<_> = found
            .map(|found| found.get(1).or(found.get(2)).unwrap().as_str())
            .collect();
        match words[..] {
            // Without settings, a well-formed command gets as far as exit code 78 and does nothing.
            ["llamero", command, ref rest @ ..] if command != "init" => {
                home.cli(&[&["--config", "absent.yaml", command], rest].concat())
                    .exits(78);
            }
            [script, ..] if script.starts_with("scripts/") => {
                assert!(root().join(script).is_file(), "{line}");
            }
            _ => {}
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', '/', ',', '\''], "")
    };
    for page in pages() {
        for found in link.captures_iter(&read(&page)) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            assert!(target.exists(), "{page:?} links to {target:?}");
            if let Some(wanted) = found.get(2) {
                let text = read(&target);
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|line| anchor(line.trim_start_matches('#')) == wanted.as_str()),
                    "{page:?}: {}",
                    &found[0]
                );
            }
        }
    }
}

#[test]
fn the_schema_file_is_current_and_each_of_its_keys_is_documented_once() {
    fn keys(schema: &Value, prefix: &str) -> Vec<String> {
        let own = schema["properties"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| !key.contains(char::is_uppercase));
        let leaves = |(key, node): (&String, &Value)| match &node["additionalProperties"] {
            _ if node["properties"].is_object() => keys(node, &format!("{prefix}{key}.")),
            each if key == "channels" && each.is_object() => {
                keys(each, &format!("{prefix}{key}.ID."))
            }
            _ => vec![format!("{prefix}{key}")],
        };
        own.flat_map(leaves).collect()
    }
    let schema = Home::new().cli(&["schema"]).ok();
    assert!(
        schema.out == read("settings.schema.json"),
        "run `cargo run -- schema > settings.schema.json`"
    );
    let schema = schema.json();
    let entry = |key: &str| {
        keys(
            &schema["properties"][key]["anyOf"][1]["additionalProperties"],
            "",
        )
    };
    listed_once("docs/settings.md", &keys(&schema, ""));
    listed_once("docs/subagents.md", &entry("subagents"));
    listed_once("docs/mcp.md", &entry("mcp_servers"));
}

#[test]
fn each_command_is_documented_once() {
    let home = Home::new();
    let names = |pattern: &str, text: &str| -> Vec<String> {
        let found = Regex::new(pattern)
            .unwrap()
            .captures_iter(text)
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>();
        found.into_iter().filter(|name| name != "help").collect()
    };
    listed_once(
        "docs/commands.md",
        &names(r"(?m)^  ([a-z]+) ", &home.cli(&["--help"]).ok().out),
    );
    listed_once(
        "docs/commands.md",
        &names(
            r"(?m)^`(/[a-z]+(?: [a-z]+)*)",
            &home.pipe(&["chat"], "/help\n").ok().out,
        ),
    );
}

#[test]
fn the_starter_cases_load_and_none_repeats_an_example() {
    let home = Home::new();
    fs::remove_file(home.path("settings.yaml")).unwrap();
    home.env("LLAMERO_MODEL", MODEL).cli(&["init"]).ok();
    let mut prompts = Vec::new();
    for file in ["evals/starter.yaml", "evals/held-out.yaml"] {
        let scores = home
            .cli(&["eval", file, "--route-only", "--json"])
            .exits(1)
            .json();
        prompts.extend(
            scores[0]["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|case| case["prompt"].clone()),
        );
    }
    assert!(prompts.len() >= 30);
    let definitions = ["settings.yaml", "agents/coordinator.md", "agents/writer.md"]
        .map(|file| home.read(file))
        .concat();
    for prompt in prompts {
        definitions.lacks(prompt.as_str().unwrap());
    }
}

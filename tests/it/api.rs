//! The public Rust API, in this process.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use llamero::{AgentDefinition, EventKind, Runtime, Settings, Status};

use crate::support::prelude::*;

fn settings(home: &Home) -> Settings {
    home.set(json!({"model": {"base_url": home.model.url()}}));
    Settings::load(home.path("settings.yaml")).unwrap()
}

fn with_runtime<T>(settings: Settings, work: impl AsyncFnOnce(&Runtime) -> T) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let runtime = Runtime::start(settings).await.unwrap();
        let result = work(&runtime).await;
        runtime.shutdown().await;
        result
    })
}

#[test]
fn an_agent_from_rust_wins_its_name_and_its_run_shows_in_events() {
    let home = Home::new();
    home.agent("poet", "system_prompt: From the file.");
    let poet = AgentDefinition::new("poet", "Writes verses.")
        .system_prompt(persona("poet"))
        .reply_directly();
    home.model.script(MAIN, [delegate("poet", "Rain.")]);
    home.model.script("poet", [say("Drip, drop.")]);

    let events = Arc::new(Mutex::new(Vec::new()));
    let answer = with_runtime(settings(&home).with_agent(poet).unwrap(), async |runtime| {
        let events = events.clone();
        runtime.on_event(move |event| events.lock().unwrap().push(event.clone()));
        runtime.ask("A verse, please.").await.unwrap()
    });

    assert_eq!(
        (answer.text.as_str(), answer.status),
        ("Drip, drop.", Status::Done)
    );
    assert_eq!(home.model.of(MAIN).len(), 1);
    let events = events.lock().unwrap();
    let child = events
        .iter()
        .find(|event| matches!(&event.kind, EventKind::Started { agent, .. } if agent == "poet"));
    assert_eq!(child.unwrap().parent, Some(answer.run));
    assert_eq!(
        events.last().map(|last| (last.run, &last.kind)),
        Some((answer.run, &EventKind::Ended(Status::Done)))
    );
}

#[test]
fn every_field_of_a_definition_takes_effect() {
    let home = Home::new();
    home.shared_mcp("db", "");
    home.skill("verse/rhyme", "Finds rhymes.", "Moon, June.");
    let poet = AgentDefinition::new("poet", "Writes verses.")
        .system_prompt(persona("poet"))
        .model(TINY)
        .context_window(4096)
        .tools(["Glob"])
        .mcp_servers(["db"])
        .skills_paths(["verse"])
        .examples(["An ode to tea."])
        .max_turns(1);
    let slow = AgentDefinition::new("slow", "Dawdles.")
        .system_prompt(persona("slow"))
        .timeout(Duration::from_millis(50));
    home.model.script("poet", [call("Glob", "pattern: '*'")]);
    home.model.script("slow", [wait(&Gate::new())]);

    with_runtime(
        settings(&home)
            .with_agent(poet)
            .unwrap()
            .with_agent(slow)
            .unwrap(),
        async |runtime| {
            assert_eq!(
                runtime.ask_agent("poet", "Rain.").await.unwrap().status,
                Status::Partial
            );
            runtime
                .ask_agent("slow", "Rain.")
                .await
                .unwrap()
                .text
                .has("ran out of its time");
            runtime.ask("Hello.").await.unwrap();
        },
    );

    let request = home.model.last("poet");
    assert_eq!((request.model(), request.window()), (TINY, 4096));
    assert!(request.offers("Glob") && !request.offers("Read"));
    request.text.has("mcp__db__").has("Finds rhymes.");
    home.model
        .last(MAIN)
        .text
        .has("An ode to tea.")
        .lacks("mcp__db__");
}

#[test]
fn mistakes_are_errors_that_name_the_fix() {
    let home = Home::new();
    let refused = settings(&home)
        .with_agent(AgentDefinition::new("two words", "Nothing."))
        .unwrap_err();
    refused.to_string().has("letters, digits");
    with_runtime(settings(&home), async |runtime| {
        runtime.ask(" ").await.unwrap_err().to_string().has("empty");
        runtime
            .ask_agent("general-porpoise", "Hi.")
            .await
            .unwrap_err()
            .to_string()
            .has("`general-purpose`");
    });
}

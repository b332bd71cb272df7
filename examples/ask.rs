//! Adds a subagent from Rust, asks a question, and shows who works on it.
//!
//!     cargo run --example ask -- settings.yaml "A verse about rain, please."

use llamero::{AgentDefinition, EventKind, Runtime, Settings};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (file, prompt) = args
        .next()
        .zip(args.next())
        .ok_or("usage: ask SETTINGS PROMPT")?;

    let poet = AgentDefinition::new("poet", "Writes short verses.")
        .system_prompt("Answer with a verse of four lines.")
        .tools(Vec::<String>::new())
        .reply_directly();
    let runtime = Runtime::start(Settings::load(file)?.with_agent(poet)?).await?;
    runtime.on_event(|event| match &event.kind {
        EventKind::Started { agent, .. } => eprintln!("{agent} started"),
        EventKind::ToolStarted(tool) => eprintln!("  calls {tool}"),
        _ => {}
    });

    let answer = runtime.ask(&prompt).await?;
    println!("{} ({})", answer.text, answer.status.as_str());
    runtime.shutdown().await;
    Ok(())
}

//! What people see in a few typical exchanges.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::prelude::*;

/// The transcript, without the figures that vary from run to run.
fn seen(home: &Home) -> String {
    let figures = Regex::new(r"[0-9][0-9.,]* ?(k tokens|tokens|ms\b|s\b)").unwrap();
    figures
        .replace_all(&home.discord.transcript(), "(figure)")
        .into_owned()
}

#[test]
fn a_plain_question_gets_a_plain_answer() {
    let home = Home::new();
    home.model.script(MAIN, [say("About twenty years.")]);
    let bot = home.start();
    home.discord.post(member("How long do llamas live?"));
    bot.sees("twenty years");
    bot.settle();
    assert_snapshot!(seen(&home), @"
    == general
    mel: @llamero How long do llamas live?
    llamero (reply): About twenty years.
    ");
}

#[test]
fn a_delegation_shows_a_live_tree_that_ends_as_one_line() {
    let home = Home::new();
    let gate = Gate::new();
    home.agent("planner", "tools: [TodoWrite, Agent]")
        .agent("researcher", "");
    let plan = "todos: [{content: Find prices, status: in_progress}, {content: Compare them, status: pending}]";
    home.model.script(
        MAIN,
        [
            delegate("planner", "Compare hay prices."),
            say("The mill is cheapest."),
        ],
    );
    home.model.script(
        "planner",
        [
            call("TodoWrite", plan),
            delegate("researcher", "Find hay prices."),
        ],
    );
    home.model
        .script("researcher", [wait(&gate).say("Mill 4, market 5.")]);
    let bot = home.start();
    home.discord.post(owner("Where is hay cheapest?"));
    bot.sees("researcher");
    assert_snapshot!(seen(&home), @"
    == general
    olive: @llamero Where is hay cheapest?
    llamero: ```
      orchestrator
      └ planner
        └ researcher: thinking
      ▸ Find prices
      · Compare them
      ``` [Stop]
    ");
    gate.open();
    bot.sees("The mill is cheapest.");
    bot.settle();
    assert_snapshot!(seen(&home), @"
    == general
    olive: @llamero Where is hay cheapest?
    llamero: -# planner, researcher · (figure) · (figure)
    llamero (reply): The mill is cheapest.
    ");
}

#[test]
fn a_members_request_is_put_to_the_owner() {
    let home = Home::new();
    home.set("tools: [Write]");
    home.model.script(
        MAIN,
        [
            call("Write", "{path: list.txt, content: Buy oats}"),
            say("It is on the list."),
        ],
    );
    let bot = home.start();
    home.discord.post(member("Put oats on the list."));
    let approval = bot.button("Approve");
    assert_snapshot!(approval, @r#"
    llamero: `orchestrator` wants to call `Write` for `mel` (@mel) in <#300000000000000001>:
      ```json
      {
        "path": "list.txt",
        "content": "Buy oats"
      }
      ``` [Approve] [Always] [Deny]
    "#);
    bot.press(OWNER, &approval, "Approve");
    bot.sees("It is on the list.");
    bot.sees("Approved");
    bot.settle();
    assert_snapshot!(seen(&home), @"
    == general
    mel: @llamero Put oats on the list.
    llamero (reply): `Write` needs an owner's approval. I have asked.
    llamero: -# Write · (figure) · (figure)
    llamero (reply): It is on the list.
    == DM with olive
    llamero: -# Approved: `Write` for `mel`
    ");
}

#[test]
fn a_table_becomes_aligned_text() {
    let home = Home::new();
    let table = "| Animal | Load (kg) |\n|---|---:|\n| Llama | 35 |\n| Bactrian camel | 200 |";
    home.model
        .script(MAIN, [say(&format!("Loads:\n\n{table}\n\nCamels win."))]);
    let bot = home.start();
    home.discord.post(owner("Who carries most?"));
    assert_snapshot!(bot.sees("Camels win."), @"
    llamero (reply): Loads:
      
      ```
      Animal          Load (kg)
      ------          ---------
      Llama           35
      Bactrian camel  200
      ```
      
      Camels win.
    ");
}

#[test]
fn help_and_the_list_of_agents() {
    let home = Home::new();
    home.agent(
        "researcher",
        json!({"description": "Looks things up.", "model": TINY, "context_window": "16k"}),
    );
    let bot = home.start();
    assert_snapshot!(bot.command(member("/help")), @"
    llamero (private): `/ask agent prompt`: Ask a subagent directly
      `/new`: Start the conversation afresh
      `/stop`: Stop the work that is under way
      `/undo`: Forget the last exchange
      `/retry`: Answer the last request again
      `/agents`: List the subagents
      `/status`: Show the model, the queue and what is running
      `/trace`: Show who worked on the last request
      `/usage`: Show tokens and model time for the last week
      `/memory view`: Show the notes kept here
      `/memory clear`: Delete the notes kept here
      `/schedules [cancel] [run]`: List reminders and jobs, cancel one, or run one now
      `/help`: List the commands
    ");
    assert_snapshot!(bot.command(member("/agents")), @"
    llamero (private): - `researcher` on `tiny:1b`: Looks things up. It cannot find pages: it only reads addresses that it is given.
      - `general-purpose` on `llama:8b`: Works with files and the shell: finds, writes and edits files, runs commands. It cannot find pages: it only reads addresses that it is given.
    ");
}

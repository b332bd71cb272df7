//! Texts that are too long to show: the passages that fit, all of one in pieces, and which part.

use crate::support::guided::{guided_home, picks, route};
use crate::support::model::UNNAMED;
use crate::support::prelude::*;

fn rules() -> String {
    let rule = |number| match number {
        140 => "Rule-140. Bonfires are allowed on Sundays.".to_owned(),
        _ => format!(
            "Rule-{number}. {}",
            "Keep the paths clear and the gates shut. ".repeat(9)
        ),
    };
    (0..200).map(rule).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn a_named_file_comes_as_the_passages_that_fit_and_the_person_is_told() {
    let home = Home::new();
    home.write("workspace/rules.txt", rules());
    home.ask("When may I light a bonfire, by rules.txt?")
        .has("Of `rules.txt` I read only 3 of its 199 passages.");
    home.model
        .last(MAIN)
        .text
        .has("on Sundays")
        .has("Summarize(path")
        .lacks("Rule-77.");
    home.ask("Look at rules.txt")
        .says("I read only the first [0-9]+ of its 399 lines");
    home.ask("Hello").lacks("I read only");
    home.model.last(MAIN).text.lacks("Summarize");
}

#[test]
fn a_summary_reads_each_piece_once_even_across_a_crash() {
    let home = Home::new();
    home.write("workspace/rules.txt", rules());
    let gate = Gate::new();
    home.model.script(UNNAMED, [say("Paths."), wait(&gate)]);
    home.model.habit(UNNAMED, |_| say("Gates."));
    let bot = home.start();
    let answer = bot.begin(owner("Sum it up."), [call("Summarize", "path: rules.txt")]);
    gate.reached(1);
    bot.kill();

    home.start().sees(&answer).text.lacks("I read only");
    home.model
        .last(MAIN)
        .news()
        .has("A summary of all 399 lines")
        .has("Paths.")
        .has("Gates.");
    let sent: String = home
        .model
        .of(UNNAMED)
        .iter()
        .map(|it| it.text.clone())
        .collect();
    assert!((0..200).all(|number| sent.contains(&format!("Rule-{number}."))));
    assert_eq!(sent.matches("Rule-0.").count(), 1);
}

#[test]
fn the_rules_for_reading_bind_a_summary() {
    let home = Home::new();
    home.write("workspace/rules.txt", rules());
    home.set("permissions: {deny: [Read(rules.txt)]}");
    home.result("Summarize", "path: rules.txt")
        .lacks("Rule-")
        .lacks("summary");
    assert!(home.model.of(UNNAMED).is_empty());
}

#[test]
fn a_guided_model_has_all_of_a_text_read_when_the_message_is_about_all_of_it() {
    let home = guided_home();
    home.write("workspace/rules.txt", rules());
    picks(&home, "message: whole_text");
    home.model.habit(UNNAMED, |_| say("Gates."));
    home.model.choose(MAIN, [route("chat")]);
    home.ask("Sum up rules.txt").lacks("I read only");
    home.model.last(MAIN).text.has("A summary of all 399 lines");
}

#[test]
fn all_that_a_person_missed_is_read() {
    let home = Home::new();
    home.model.habit(UNNAMED, |_| say("Much talk."));
    let bot = home.start();
    for number in 0..150 {
        home.discord
            .post(member(&format!("Remark-{number}. {}", prose(100))).unaddressed());
    }
    bot.turn(owner("What did I miss?"), [call("ReadChannel", "")])
        .news()
        .has("Much talk.");
    let sent: String = home
        .model
        .of(UNNAMED)
        .iter()
        .map(|it| it.text.clone())
        .collect();
    assert!((0..150).all(|number| sent.contains(&format!("Remark-{number}."))));
}

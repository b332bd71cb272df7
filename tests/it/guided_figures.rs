//! A guided model gets its figures from code.

use crate::support::guided::{guided_home, picks, read_as};
use crate::support::prelude::*;

const CATCHES: &str = "day;boat;species;kilos\n2030-04-30;Osprey;cod;1,5\n2030-05-01;Osprey;cod;2,25\n\
    2030-05-31;Tern;cod;40\n2030-05-20;Tern;hake;7\n2029-05-20;Tern;cod;900\n";

fn ask(home: &Home, question: &str) -> String {
    home.model.choose(MAIN, [read_as("chat", "ask")]);
    home.ask(question)
}

#[test]
fn a_form_and_the_questions_own_words_make_the_query() {
    for (question, form, answer) in [
        (
            "How much cod in May",
            "{what: total, by: nothing}",
            "Total of kilos: 42.25\nThat is from 2 of the 5 rows of data, where species is cod and day is from 2030-05-01 to 2030-05-31.",
        ),
        (
            "Wie viel Seehecht",
            "{what: total, only: hake, by: nothing}",
            "Total of kilos: 7\n",
        ),
        (
            "How many catches except cod",
            "{what: count, by: nothing}",
            "Count: 1\n",
        ),
        (
            "How many over 30 kilos in 2030",
            "{what: count, by: nothing}",
            "Count: 1\n",
        ),
        (
            "What did each boat land in 2030",
            "{what: total, by: boat}",
            "boat: Osprey, Total of kilos: 3.75\nboat: Tern, Total of kilos: 47\n",
        ),
        (
            "Which was the best catch",
            "{what: largest, by: nothing}",
            "day: 2029-05-20, boat: Tern, species: cod, kilos: 900\n",
        ),
        (
            "How much salmon",
            "{what: total, only: salmon, by: nothing}",
            "The table has no “salmon”.",
        ),
        (
            "What is the point",
            "{what: other, by: nothing}",
            "Plain words",
        ),
    ] {
        let home = guided_home();
        home.write("workspace/log.csv", CATCHES);
        picks(&home, form);
        ask(&home, &format!("{question} by log.csv?")).has(answer);
    }
}

#[test]
fn arithmetic_and_days_are_worked_out_before_the_answer() {
    let home = guided_home();
    picks(&home, "expression: 12.30 * 7");
    ask(&home, "What do 7 sacks at 12.30 cost?");
    home.model.last(MAIN).text.has("86.1");
    ask(&home, "How many days from 1 March 2041 to 17 May 2041?");
    home.model.last(MAIN).text.has("77 days");
}

#[test]
fn days_are_counted_at_home_even_if_the_web_was_picked() {
    let home = guided_home();
    home.set("web: {searxng_url: 'http://127.0.0.1:9'}");
    home.model.choose(MAIN, [read_as("web_search", "ask")]);
    home.ask("How many days from 1 March 2041 to 17 May 2041?");
    home.model.last(MAIN).text.has("77 days");
}

#[test]
fn a_question_that_shares_no_word_with_its_answer_finds_it_by_a_title() {
    let home = guided_home();
    home.write("workspace/documents/hens.md", "Give them corn at dusk.");
    home.write("workspace/documents/roof.md", "Slate.");
    picks(&home, "document: hens");
    let bot = home.start();
    home.model.choose(MAIN, [read_as("chat", "ask")]);
    bot.turn(owner("When is poultry fed?"), [])
        .text
        .has("corn at dusk")
        .lacks("Slate");
}

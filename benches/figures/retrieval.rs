//! How often the right passage is found, and how often one comes that nobody wanted.
//!
//! | Variable | Names |
//! |---|---|
//! | `QUESTIONS` | a file of questions and paragraphs in the JSON of the `SQuAD` data set |
//! | `SMALL_TALK` | optionally, a file with one message on each line |
//! | `EMBEDDING_MODEL`, `EMBEDDING_HOST` | optionally, a model on a real Ollama, and its address |

use std::time::Duration;
use std::{env, fs};

use crate::report::{Report, note};
use crate::support::check::{items, text};
use crate::support::prelude::*;

const SEARCHES_AT_ONCE: usize = 20;
const MESSAGES_PER_CHANNEL: usize = 10;
/// Each question is searched for, and one in this many is also asked as a message.
const ASKED_ONE_IN: usize = 5;

struct Question {
    text: String,
    /// The file that it is about.
    file: String,
    /// Its paragraph, with single spaces.
    paragraph: String,
    answer: String,
}

pub fn figures(report: &mut Report) {
    let Ok(path) = env::var("QUESTIONS") else {
        return println!("  skipped: QUESTIONS names no file");
    };
    set_patience(Duration::from_mins(5));
    let articles = new_home();
    let questions = write_articles(&articles, &path);
    let bot = start_and_index(&articles);
    searching(report, &articles, &bot, &questions);
    prefetching(&articles, &bot, &questions);

    let Ok(path) = env::var("SMALL_TALK") else {
        return;
    };
    let small_talk = fs::read_to_string(path).unwrap();
    let share = share_with_passages(&articles, &bot, &small_talk);
    report.at_most(
        "small talk that prefetches, these articles",
        share,
        5.0,
        "%",
    );

    let household = new_home();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/figures/household");
    household.set(json!({"documents": folder}));
    let bot = start_and_index(&household);
    let share = share_with_passages(&household, &bot, &small_talk);
    report.at_most("small talk that prefetches, six documents", share, 5.0, "%");
}

fn new_home() -> Home {
    let home = Home::new();
    home.set("model: {context_window: 128k}");
    if let Ok(name) = env::var("EMBEDDING_MODEL") {
        let host = env::var("EMBEDDING_HOST").expect("EMBEDDING_HOST goes with EMBEDDING_MODEL");
        home.set(json!({
            "models": {"embedder": {"name": name, "base_url": host}},
            "runtime": {"embedding_model": "embedder"},
        }));
    }
    home
}

/// One file for each article, named only by a number.
fn write_articles(home: &Home, path: &str) -> Vec<Question> {
    let data: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let mut questions = Vec::new();
    for (number, article) in items(&data["data"]).iter().enumerate() {
        let file = format!("documents/{number}.md");
        let mut content = format!("# {}\n", text(&article["title"]).replace('_', " "));
        for paragraph in items(&article["paragraphs"]) {
            let line = one_line(text(&paragraph["context"]));
            content = format!("{content}\n{line}\n");
            let answerable = items(&paragraph["qas"])
                .iter()
                .filter(|entry| !items(&entry["answers"]).is_empty());
            questions.extend(answerable.map(|entry| Question {
                text: text(&entry["question"]).into(),
                file: file.clone(),
                paragraph: line.clone(),
                answer: one_line(text(&entry["answers"][0]["text"])),
            }));
        }
        home.write(&format!("workspace/{file}"), content);
    }
    questions
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn start_and_index(home: &Home) -> Bot<'_> {
    let bot = home.start();
    bot.logs("new or changed file");
    if env::var("EMBEDDING_MODEL").is_ok() {
        let index = rusqlite::Connection::open(home.path("data/documents.db")).unwrap();
        let mut missing = index
            .prepare("SELECT 1 FROM vectors WHERE vector IS NULL")
            .unwrap();
        bot.until("every passage to be embedded", || {
            home.log().lacks("words alone");
            !missing.exists([]).unwrap()
        });
    }
    bot
}

impl Question {
    /// The place of the first passage that is from its paragraph and has its answer.
    fn place_in(&self, shown: &str) -> Option<usize> {
        let is_right = |line: &str| line.contains(&self.answer) && self.paragraph.contains(line);
        let mut passages = shown.split("[From ").skip(1);
        passages
            .position(|passage| passage.starts_with(&self.file) && passage.lines().any(is_right))
    }
}

fn searching(report: &mut Report, home: &Home, bot: &Bot, questions: &[Question]) {
    let mut places = Vec::new();
    for batch in questions.chunks(SEARCHES_AT_ONCE) {
        let arguments = |question: &Question| json!({"query": question.text});
        let first = call("SearchDocuments", arguments(&batch[0]));
        let searches = batch[1..].iter().fold(first, |reply, question| {
            reply.call("SearchDocuments", arguments(question))
        });
        let post = owner("Go.").at(home.discord.new_channel());
        let results = bot.turn(post, [searches]).results();
        assert_eq!(results.len(), batch.len());
        for (question, result) in batch.iter().zip(results) {
            places.push(question.place_in(&result));
        }
    }
    home.log().lacks("words alone");
    let within = |count| percent(&places, |place| place.is_some_and(|place| place < count));
    note("questions", questions.len(), "");
    note("the right passage is first", within(1), "%");
    note("it is among the first three", within(3), "%");
    report.at_most("it is not", 100.0 - within(3), 15.0, "%");
}

fn prefetching(home: &Home, bot: &Bot, questions: &[Question]) {
    let asked: Vec<_> = questions.iter().step_by(ASKED_ONE_IN).collect();
    let messages: Vec<_> = asked.iter().map(|question| &*question.text).collect();
    let told: Vec<_> = asked.iter().zip(news_of(home, bot, &messages)).collect();
    let right = percent(&told, |(question, news)| question.place_in(news).is_some());
    note("it comes with the question unasked", right, "%");
}

fn share_with_passages(home: &Home, bot: &Bot, small_talk: &str) -> f64 {
    let messages: Vec<_> = small_talk.lines().collect();
    percent(&news_of(home, bot, &messages), |news| {
        news.contains("[From ")
    })
}

/// What the model is told with each message.
fn news_of(home: &Home, bot: &Bot, messages: &[&str]) -> Vec<String> {
    let mut news = Vec::new();
    for batch in messages.chunks(MESSAGES_PER_CHANNEL) {
        let channel = home.discord.new_channel();
        for message in batch {
            news.push(bot.turn(owner(message).at(channel), []).news());
        }
        home.model.forget();
    }
    news
}

fn percent<T>(all: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    let number = |count: usize| f64::from(u32::try_from(count).unwrap());
    100.0 * number(all.iter().filter(|one| counts(one)).count()) / number(all.len())
}

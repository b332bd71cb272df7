//! A browser at the console, as far as HTTP goes.

use std::fmt::Write;

use regex::Regex;

use super::bot::Bot;
use super::check::{excerpt, until_some};
use super::home::Home;
use super::http::Api;
use super::process::Process;

/// Sends the headers that it is told to, and follows no redirect.
pub struct Browser {
    api: Api,
    /// As `name=value`. Empty until it has signed in.
    pub cookie: String,
}

/// The path of a new sign-in link.
#[track_caller]
pub fn link(home: &Home) -> String {
    let printed = home.cli(&["console"]).ok().out;
    url::Url::parse(printed.trim()).unwrap().path().to_owned()
}

/// Without a warm-up, the first request to the model is the first turn's.
pub fn start(home: &Home) -> (Bot<'_>, Browser) {
    let bot = home.set("model: {preload: false}").start();
    let browser = Browser::signed_in(home, &bot);
    (bot, browser)
}

impl Browser {
    #[track_caller]
    pub fn at(bot: &Bot) -> Self {
        Self {
            api: Api::of(&bot.process),
            cookie: String::new(),
        }
    }

    #[track_caller]
    pub fn signed_in(home: &Home, bot: &Bot) -> Self {
        let mut browser = Self::at(bot);
        let welcome = browser.get(&link(home)).is(303);
        let cookie = welcome.header("set-cookie").unwrap().split(';').next();
        cookie.unwrap().clone_into(&mut browser.cookie);
        browser
    }

    /// The same session, at the port of a later process.
    pub fn moved_to(self, process: &Process) -> Self {
        Self {
            api: Api::of(process),
            ..self
        }
    }

    pub fn get(&self, path: &str) -> Page {
        self.send("GET", path, &[])
    }

    /// Posts a form from one of the console's own pages.
    pub fn act(&self, action: &str, form: &str) -> Page {
        self.post(action, form, &[("Origin", "http://localhost")])
    }

    pub fn post(&self, action: &str, form: &str, headers: &[(&str, &str)]) -> Page {
        let length = form.len().to_string();
        let of_form = [
            ("Content-Type", "application/x-www-form-urlencoded"),
            ("Content-Length", length.as_str()),
        ];
        let path = format!("/actions/{action}");
        self.exchange("POST", &path, &[&of_form, headers].concat(), form)
    }

    /// `Host` is `localhost`, unless the headers have another.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Page {
        self.exchange(method, path, headers, "")
    }

    fn exchange(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Page {
        let mut head = format!("{method} {path} HTTP/1.1\r\nConnection: close\r\n");
        let usual = [("Host", "localhost"), ("Cookie", self.cookie.as_str())];
        let is_replaced = |name: &str| headers.iter().any(|(given, _)| *given == name);
        let kept = usual.iter().filter(|(name, _)| !is_replaced(name));
        for (name, value) in kept.chain(headers) {
            write!(head, "{name}: {value}\r\n").unwrap();
        }
        let mut connection = self.api.connect(&format!("{head}\r\n{body}"));
        assert!(connection.gets_closed());
        let response = connection.receives("\r\n\r\n");
        let (head, html) = response.split_once("\r\n\r\n").unwrap();
        Page {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            head: head.to_owned(),
            html: html.to_owned(),
        }
    }

    /// What a page says.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        self.get(path).is(200).text()
    }

    /// Fetches the page until it says this.
    #[track_caller]
    pub fn sees(&self, path: &str, words: &str) -> String {
        until_some(&format!("{words:?} on {path}"), || {
            Some(self.read(path)).filter(|text| text.contains(words))
        })
    }
}

pub struct Page {
    pub status: u16,
    pub head: String,
    pub html: String,
}

impl Page {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", excerpt(&self.text()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut lines = self.head.lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// Its words, with one space in place of any markup.
    pub fn text(&self) -> String {
        let markup = Regex::new(r"(?s)<style>.*?</style>|<[^>]*>").unwrap();
        let text = markup.replace_all(&self.html, " ");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Where those of its links lead that begin so.
    pub fn links(&self, start: &str) -> Vec<String> {
        let targets = self.html.split("href=\"").skip(1);
        targets
            .map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"))
            .filter(|target| target.starts_with(start))
            .collect()
    }
}

//! `WebFetch` on pages as they are served.

use std::fmt::Write;

use encoding_rs::{KOI8_R, SHIFT_JIS};

use crate::support::{
    files::{gzip, pdf},
    prelude::*,
};

const HTML: &str = "text/html";

fn fetch_in(home: &Home, content_type: &'static str, body: impl Into<Vec<u8>>) -> String {
    let site = Site::new();
    home.set("web: {allow_hosts: [127.0.0.1]}");
    let url = site.page("/news/today", content_type, body);
    let result = home.result("WebFetch", json!({"url": url}));
    result.replace(&site.url(), "SITE")
}

fn fetch(content_type: &'static str, body: impl Into<Vec<u8>>) -> String {
    fetch_in(&Home::new(), content_type, body)
}

#[test]
fn a_page_becomes_markdown() {
    let page = "<title>Port</title><nav><a href=/>Home</a></nav><script>x()</script><h1>Tides</h1>\
                <p>High at <b>noon</b>, <s>not</s> <a href='../map?a=1'>here</a>.\
                <ol start=3><li>Ebb<ul><li>Mud</ul><li>Flood</ol><pre>a\n  b</pre>";
    assert_eq!(
        fetch(HTML, page),
        "# Tides\n\nHigh at noon, ~~not~~ [here](SITE/map?a=1).\n\n\
         3. Ebb\n  - Mud\n4. Flood\n\n```\na\n  b\n```"
    );
}

#[test]
fn the_charset_may_be_named_in_any_of_three_places() {
    let meta = "<meta http-equiv=Content-Type content='text/html; charset=koi8-r'><p>да";
    assert_eq!(fetch(HTML, KOI8_R.encode(meta).0), "да");
    let served = "text/plain; Charset=\"Shift_JIS\"; format=flowed";
    assert_eq!(fetch(served, SHIFT_JIS.encode("潮").0), "潮");
    let feed = "<?xml version='1.0' encoding='koi8-r'?><rss version='2.0'><channel>\
                <item><title>да</title></item></channel></rss>";
    fetch("application/xml", KOI8_R.encode(feed).0).has("- да");
    assert_eq!(fetch(HTML, "<meta charset=iso-8859-1><p>blå"), "blå");
}

#[test]
fn packed_pages_and_documents_are_read() {
    assert_eq!(fetch(HTML, gzip(b"<p>High water.")), "High water.");
    fetch("application/octet-stream", pdf(&["High water."])).has("High water.");
}

#[test]
fn the_main_text_is_never_traded_for_a_notice() {
    let long = prose(20_000);
    let named = format!("<div class='cookie-banner'><p>{long}</div><p>No ferry today.");
    assert_eq!(fetch(HTML, named), "No ferry today.");
    let unnamed = format!("<div id=x><p>{long}</div><main>No ferry today.</main>");
    assert!(fetch(HTML, unnamed).starts_with("No ferry today."));
    let around = "<div class='has-cookie-banner'><h1>Menu</h1><div id=menu>Cookies, 2 euros";
    fetch(HTML, around).has("Cookies, 2 euros");
}

#[test]
fn a_question_keeps_all_its_answers() {
    let page = format!(
        "<ul><li><a href=/a>Log in</a></ul><h1>Why?</h1><article>{}</article>\
         <div class=comment>Because.</div><div class=answer>Or not.</div><footer>Imprint</footer>",
        prose(900)
    );
    fetch(HTML, page)
        .has("Because.\nOr not.")
        .lacks("Log in")
        .lacks("Imprint");
}

#[test]
fn a_table_has_no_padding_and_keeps_its_columns() {
    let spans = "<table><tr><th>Day<th colspan=2>Tide<th>Wind\
                 <tr><th rowspan=2>Mon<td>High<td>9<td>W<tr><td>Low<td>3</table>";
    assert_eq!(
        fetch(HTML, spans),
        "| Day | Tide |  | Wind |\n| Mon | High | 9 | W |\n|  | Low | 3 |"
    );
    let rows = "<tr><td>a<td>b".repeat(100);
    let result = fetch(HTML, format!("<table><tr><th>x<th>{}{rows}", prose(2000)));
    assert_eq!(result.matches("| a | b |").count(), 100);
}

#[test]
fn many_empty_or_unclosed_elements_are_not_taken_for_nesting() {
    let page = format!(
        "<p>High water.<svg>{}</svg>{}<ul>{}</ul>",
        "<circle r='1'/>".repeat(6000),
        "<wbr>".repeat(6000),
        "<li><span></li>".repeat(6000)
    );
    assert_eq!(fetch(HTML, page), "High water.");
}

#[test]
fn a_long_feed_shows_every_headline() {
    let mut feed = "<feed xmlns='http://www.w3.org/2005/Atom'>".to_owned();
    for n in 0..60 {
        let link = format!("<link href='/{}/{n}'/>", "story".repeat(20));
        let summary = format!("<summary type='html'>&lt;p>{}</summary>", prose(900));
        write!(
            feed,
            "<entry><title>Story {n}.</title>{link}{summary}</entry>"
        )
        .unwrap();
    }
    let result = fetch("application/atom+xml", feed + "</feed>");
    for n in 0..60 {
        result.has(&format!("Story {n}."));
    }
    result.has("SITE/story").lacks("<p>");
}

#[test]
fn a_secret_is_masked_wherever_the_page_has_it() {
    let home = Home::new();
    home.set("model: {api_key: '_up*8f3a|k&y\"_'}");
    let secret = "_up*8f3a|k&amp;y&quot;_";
    let page = format!(
        "<p>{secret}<table><td>{secret}</table><code>{secret}</code><a href='x?k={secret}'>go</a>"
    );
    let result = fetch_in(&home, HTML, page);
    assert_eq!(result.lacks("8f3a").matches("[secret]").count(), 4);
}

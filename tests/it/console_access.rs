//! Who gets into the console, and each way in which consoles like it have been broken into.

use crate::support::console::{Browser, link};
use crate::support::http::{DESK, UPTIME, listening_home};
use crate::support::prelude::*;

const PAGES: [&str; 10] = [
    "/",
    "/requests",
    "/requests/1",
    "/requests/1/steps.txt",
    "/prompts/1",
    "/team",
    "/usage",
    "/schedules",
    "/console.js",
    "/console.css",
];

fn start_with_a_turn<'a>(home: &'a Home, words: &str) -> Bot<'a> {
    let bot = home.set("model: {preload: false}").start();
    bot.turn(owner(words), []);
    bot.settle();
    bot
}

#[test]
fn a_link_works_once_and_leaves_a_cookie_that_scripts_cannot_read() {
    let home = listening_home();
    let bot = home.start();
    let browser = Browser::at(&bot);
    let link = link(&home);

    browser.send("HEAD", &link, &[]).is(401);
    let welcome = browser.get(&link).is(303);
    assert_eq!(welcome.header("location"), Some("/"));
    let cookie = welcome.header("set-cookie").unwrap();
    cookie.has("HttpOnly").has("SameSite=Lax").lacks("Secure");

    let again = browser.get(&link).is(401);
    again.text().has("llamero console");
    assert_eq!(again.header("set-cookie"), None);
}

#[test]
fn a_link_lasts_five_minutes_and_a_session_a_week() {
    let home = listening_home();
    let bot = home.start();
    let browser = Browser::signed_in(&home, &bot);
    let let_pass = |minutes: i64| {
        let sql = "UPDATE console_passes SET expires = expires - ? * 60000";
        home.database().execute(sql, [minutes]).unwrap();
    };
    let [early, late] = [link(&home), link(&home)];

    let_pass(4);
    browser.get(&early).is(303);
    let_pass(1);
    browser.get(&late).is(401);
    browser.get("/").is(200);
    let_pass(7 * 24 * 60);
    browser.get("/").is(401);
}

#[test]
fn a_session_outlasts_a_restart_but_not_signing_out() {
    let home = listening_home();
    let bot = home.start();
    let cookies = [(); 2].map(|()| Browser::signed_in(&home, &bot).cookie);
    bot.stop();
    let bot = home.start();
    let [first, second] = cookies.map(|cookie| {
        let mut browser = Browser::at(&bot);
        browser.cookie = cookie;
        browser
    });

    let own_page = [("Origin", "http://localhost")];
    first.send("POST", "/sign-out", &own_page).is(200);
    first.get("/").is(401);
    second.get("/").is(200);

    let unused = link(&home);
    home.cli(&["console", "--sign-out"]).ok();
    second.get("/").is(401);
    second.get(&unused).is(401);
}

#[test]
fn a_visitor_is_served_nothing_even_on_loopback_or_with_a_key() {
    let home = listening_home();
    let bot = start_with_a_turn(&home, "Private words.");
    let visitor = Browser::at(&bot);
    let unused = link(&home);
    let link_token = unused.rsplit('/').next().unwrap();
    let owners_key = format!("Bearer {DESK}");
    let link_as_cookie = format!("llamero_session={link_token}");
    for path in PAGES {
        for header in [
            ("X-Forwarded-For", "127.0.0.1"),
            ("Authorization", &owners_key),
            ("Cookie", "llamero_session="),
            ("Cookie", &link_as_cookie),
        ] {
            let refusal = visitor.send("GET", path, &[header]).is(401);
            refusal.html.lacks("Private words").lacks(link_token);
            assert_eq!(refusal.header("set-cookie"), None);
        }
    }
    visitor.send("POST", "/", &[]).is(401);
}

#[test]
fn no_token_is_taken_from_a_parameter_or_given_away() {
    let home = listening_home();
    let bot = start_with_a_turn(&home, &format!("Is {DESK} or {TOKEN} a secret?"));
    let browser = Browser::signed_in(&home, &bot);
    let (_, session) = browser.cookie.split_once('=').unwrap();
    let visitor = Browser::at(&bot);
    for parameter in ["token", "llamero_session"] {
        visitor.get(&format!("/?{parameter}={session}")).is(401);
    }
    visitor.get(&format!("/sign-in/{session}")).is(401);

    let elsewhere = "http://elsewhere.example";
    let unused = link(&home);
    let mut everything = vec![home.stored(), bot.process.log()];
    for path in PAGES {
        let page = browser.get(&format!("{path}?url={elsewhere}&next={elsewhere}"));
        page.html.lacks(elsewhere);
        everything.extend([page.head.clone(), page.is(200).html]);
    }
    let link_token = unused.rsplit('/').next().unwrap();
    for text in everything {
        for secret in [session, link_token, DESK, UPTIME, TOKEN] {
            text.lacks(secret);
        }
    }
    let welcome = visitor.get(&format!("{unused}?next={elsewhere}"));
    assert_eq!(welcome.header("location"), Some("/"));
}

#[test]
fn a_name_that_was_pointed_at_this_machine_is_refused_unless_it_is_listed() {
    let home = listening_home();
    let bot = home.set("http: {hosts: [Nas.Example]}").start();
    let browser = Browser::signed_in(&home, &bot);
    let unused = link(&home);
    for host in [
        "elsewhere.example",
        "localhost.elsewhere.example",
        "127.0.0.1.elsewhere.example",
        "elsewhere.example@localhost",
        "nas.example.elsewhere.example",
        "192.0.2.1",
        "",
    ] {
        for path in ["/", &unused] {
            let headers = [("Host", host), ("X-Forwarded-Host", "localhost")];
            let refusal = browser.send("GET", path, &headers).is(403);
            refusal.text().has("http.hosts");
        }
    }
    for host in ["127.0.0.1", "[::1]", "LOCALHOST", "nas.example"] {
        browser.send("GET", "/", &[("Host", host)]).is(200);
    }

    let by_proxy = [("Host", "nas.example:8443"), ("X-Forwarded-Proto", "https")];
    let welcome = browser.send("GET", &unused, &by_proxy).is(303);
    let cookie = welcome.header("set-cookie").unwrap();
    cookie.has("llamero_session_8443=").has("; Secure");
}

#[test]
fn another_site_can_link_to_a_page_but_not_read_embed_or_post() {
    let home = listening_home();
    let bot = home.start();
    let browser = Browser::signed_in(&home, &bot);
    for origin in ["http://elsewhere.example", "http://localhost:3000", "null"] {
        for (method, path) in [("GET", "/"), ("OPTIONS", "/"), ("POST", "/sign-out")] {
            let refusal = browser.send(method, path, &[("Origin", origin)]).is(403);
            refusal.head.lacks("access-control");
        }
    }
    for site in ["cross-site", "same-site"] {
        for (kind, status) in [("script", 403), ("iframe", 403), ("document", 200)] {
            let headers = [("Sec-Fetch-Site", site), ("Sec-Fetch-Dest", kind)];
            browser.send("GET", "/", &headers).is(status);
        }
    }

    let page = browser.get("/").is(200);
    let policy = page.header("content-security-policy").unwrap();
    policy.has("default-src 'none'").lacks("unsafe");
    policy.has("frame-ancestors 'none'");
    assert_eq!(page.header("cache-control"), Some("no-store"));
    assert_eq!(page.header("referrer-policy"), Some("same-origin"));
}

#[test]
fn what_people_models_and_tools_say_stays_text() {
    let markup = "\"><img src=x onerror=alert(1)></pre></title>";
    let home = listening_home();
    home.agent("scout", json!({"description": markup}));
    home.write("workspace/page.txt", markup);
    let bot = home.set("model: {preload: false}").start();
    let reminder = json!({"action": "remind", "text": markup, "when": "2h"});
    let steps = [
        call("Read", "{path: page.txt}").say(markup),
        call(markup, json!({markup: markup})),
        call("Schedule", reminder),
    ];
    bot.turn(owner(markup), steps);
    bot.settle();

    let browser = Browser::signed_in(&home, &bot);
    let search = "/requests?q=%22%3E%3Cimg+src%3Dx";
    for path in [
        "/",
        "/requests/1",
        "/prompts/4",
        "/team",
        "/schedules",
        search,
    ] {
        let page = browser.get(path).is(200);
        page.html.has("&lt;img src=x").lacks("<img src=x");
    }
    let steps = browser.get("/requests/1/steps.txt").is(200);
    steps.header("content-type").unwrap().has("text/plain");
    assert_eq!(steps.header("x-content-type-options"), Some("nosniff"));
}

#[test]
fn the_command_says_what_is_missing() {
    Home::new()
        .cli(&["console"])
        .exits(1)
        .err
        .has("http.listen");

    let home = listening_home();
    home.set("http: {listen: '0.0.0.0:8787', hosts: [nas.example]}");
    let said = home.cli(&["console"]).ok();
    said.out
        .says(r"^http://127\.0\.0\.1:8787/sign-in/\S{43}\n$");
    said.err.has("nas.example").has("llamero run");
}

//! `llamero login`, and what becomes of its tokens.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use url::{Position, Url};

use crate::support::mcp::{Authority, tool};
use crate::support::prelude::*;

const COMMAND: &str = "llamero login far";

/// A `llamero login far` that has printed its link. Killed when dropped.
struct Login {
    child: Child,
    out: Lines<BufReader<ChildStdout>>,
    link: String,
}

impl Login {
    fn begin(home: &Home, flags: &[&str]) -> Self {
        let mut child = home
            .command(&[&["login", "far"], flags].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut login = Self {
            out: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            link: String::new(),
        };
        let mut lines = login.out.by_ref().map(Result::unwrap);
        match lines.find(|line| line.starts_with("http")) {
            Some(link) => login.link = link,
            None => panic!("no link in:\n{}", login.finish().all()),
        }
        login
    }

    fn paste(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn finish(&mut self) -> Output {
        let status = until_some("the login to end", || self.child.try_wait().unwrap());
        let err = std::io::read_to_string(self.child.stderr.take().unwrap());
        Output {
            code: status.code(),
            out: self.out.by_ref().map(Result::unwrap).collect(),
            err: err.unwrap(),
        }
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The orchestrator's one server, `far`, which wants a login.
fn guarded(home: &Home, oauth: &str) -> HttpMcp {
    let tools = [
        tool("echo", "text: {type: string}"),
        tool("add", "{a: {type: integer}, b: {type: integer}}"),
        tool("whoami", ""),
    ];
    let far = HttpMcp::with(json!({"oauth": oauth.value(), "tools": tools}));
    home.set(json!({"mcp_servers": [far.entry_with("far", "")]}));
    far
}

/// Returns the link.
#[track_caller]
fn log_in(home: &Home, far: &HttpMcp, flags: &[&str]) -> String {
    let mut login = Login::begin(home, flags);
    login.paste(&far.authority().approve(&login.link));
    login.finish().ok().out.has("Logged in");
    login.link.clone()
}

/// The page that a browser gets.
fn visit(address: &str) -> String {
    let url = Url::parse(address).unwrap();
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    let target = &url[Position::BeforePath..];
    write!(stream, "GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut page = String::new();
    stream.read_to_string(&mut page).unwrap();
    page
}

fn echo(bot: &Bot) -> String {
    let steps = [call("mcp__far__echo", "text: hello")];
    bot.turn(owner("Go."), steps).news()
}

fn login_file(home: &Home) -> PathBuf {
    let mut files = home.files("data/logins");
    files.retain(|file| file.extension().unwrap() == "json");
    assert_eq!(files.len(), 1);
    files.remove(0)
}

#[test]
fn a_server_that_needs_a_login_is_skipped_until_a_running_bot_gets_one() {
    let home = Home::new();
    let far = guarded(&home, "");
    let bot = home.start();
    bot.logs(COMMAND);
    assert!(!bot.turn(owner("Hello."), []).offers("mcp__far__echo"));
    home.cli(&["doctor"]).exits(1).out.has(COMMAND);
    log_in(&home, &far, &[]);
    echo(&bot).has("Echo: hello");

    home.cli(&["login", "far", "--forget"]).ok();
    echo(&bot).has(COMMAND);
    home.stored().lacks(&far.authority().issued()[0]);
}

#[test]
fn a_browser_on_this_machine_finishes_the_login_by_itself() {
    let home = Home::new();
    let far = guarded(&home, "");
    let mut login = Login::begin(&home, &[]);
    drop(login.child.stdin.take());
    let address = far.authority().approve(&login.link);
    let _unused = TcpStream::connect(Url::parse(&address).unwrap().authority()).unwrap();
    visit(&address.replace("state=", "state=other")).has("400");
    visit(&address).has("logged in");
    login.finish().ok().out.has("3 tools");
    home.result("mcp__far__echo", "text: hello")
        .has("Echo: hello");
}

#[test]
fn a_wrong_paste_can_be_followed_by_the_right_one() {
    let home = Home::new();
    let far = guarded(&home, "");
    let mut login = Login::begin(&home, &[]);
    let address = far.authority().approve(&login.link);
    login.paste("the code");
    login.paste(&login.link.clone());
    login.paste(&address.replace("state=", "state=other"));
    login.paste(&format!(" '{address}' "));
    let output = login.finish().ok();
    assert_eq!(output.err.matches("whole address").count(), 3);
}

#[test]
fn a_refused_login_says_so_and_leaves_the_old_one() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    let mut login = Login::begin(&home, &[]);
    login.paste(&Authority::deny(&login.link));
    login.finish().exits(1).err.has("access_denied");
    home.result("mcp__far__echo", "text: hello")
        .has("Echo: hello");
}

#[test]
fn tokens_are_private_masked_and_in_no_backup() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    home.env("RUST_LOG", "trace");
    let bot = home.start();
    let first = far.authority().issued().remove(0);
    bot.turn(owner(&format!("Is it {first}?")), []);
    far.authority().expire_access_tokens();
    bot.turn(owner("Go."), [call("mcp__far__whoami", "")])
        .news()
        .has("Bearer [secret]");
    let log = bot.stop().all();

    let mode = fs::metadata(login_file(&home))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    home.cli(&["backup", "copy.db"]).ok();
    let backup = fs::read(home.path("copy.db")).unwrap();
    let tokens = far.authority().issued();
    assert_eq!(tokens.len(), 4);
    for token in tokens {
        log.lacks(&token);
        String::from_utf8_lossy(&backup).lacks(&token);
        assert!(!home.model.heard(&token));
    }
}

#[test]
fn a_refused_token_is_renewed_and_the_renewal_is_kept() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    for renewals in 1..=2 {
        far.authority().expire_access_tokens();
        home.result("mcp__far__echo", "text: hello")
            .has("Echo: hello");
        assert_eq!(far.authority().refreshes(), renewals);
    }
    assert_eq!(far.calls().len(), 2);
}

#[test]
fn a_token_is_renewed_before_it_is_refused() {
    let home = Home::new();
    let far = guarded(&home, "expires_in: 0");
    log_in(&home, &far, &[]);
    let first = format!("Bearer {}", far.authority().issued()[0]);
    assert!(far.authority().refreshes() > 0);
    assert!(!far.authorizations().contains(&first));
}

#[test]
fn processes_that_share_a_login_renew_it_once() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    far.authority().expire_access_tokens();
    let doctors = [(); 3].map(|()| home.spawn(home.command(&["doctor"]), ""));
    for doctor in doctors {
        doctor.finish().out.has("has 3 tools");
    }
    assert_eq!(far.authority().refreshes(), 1);
}

#[test]
fn an_outage_of_the_authorization_server_does_not_cost_the_login() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    far.authority().expire_access_tokens();
    far.authority().set_down(true);
    home.turn([]);
    home.log().has("If this lasts").has(COMMAND);
    far.authority().set_down(false);
    home.result("mcp__far__echo", "text: hello")
        .has("Echo: hello");
}

#[test]
fn a_revoked_login_is_told_with_the_command_that_mends_it() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    let bot = home.start();
    echo(&bot).has("Echo: hello");
    far.authority().revoke_everything();
    echo(&bot).has(COMMAND);
    bot.logs(COMMAND);
    log_in(&home, &far, &[]);
    echo(&bot).has("Echo: hello");
}

#[test]
fn a_damaged_login_is_named_and_replaced() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    fs::write(login_file(&home), "{").unwrap();
    home.turn([]);
    home.log().has("damaged").has(COMMAND);
    log_in(&home, &far, &[]);
}

#[test]
fn the_next_login_asks_for_the_rights_that_a_call_missed() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]).lacks("write");
    home.result("mcp__far__add", "{a: 1, b: 2}")
        .has("more rights")
        .has(COMMAND);
    log_in(&home, &far, &[]).has("scope=read+write");
    assert_eq!(home.result("mcp__far__add", "{a: 1, b: 2}"), "3");
}

#[test]
fn a_server_may_want_a_login_only_for_calls() {
    let home = Home::new();
    let far = guarded(&home, "lazy: true");
    home.result("mcp__far__echo", "text: hello").has(COMMAND);
    log_in(&home, &far, &[]);
    home.result("mcp__far__echo", "text: hello")
        .has("Echo: hello");
}

#[test]
fn an_app_of_the_owners_is_asked_for_and_remembered() {
    let home = Home::new();
    let far = guarded(&home, "closed: true");
    home.cli(&["login", "far"]).exits(1).err.has("--client-id");
    home.env("LLAMERO_CLIENT_SECRET", Authority::SECRET);
    log_in(&home, &far, &["--client-id", Authority::APP]);
    home.unset("LLAMERO_CLIENT_SECRET");
    log_in(&home, &far, &["--port", "0"]).has(Authority::APP);
}

#[test]
fn a_token_does_not_follow_a_name_to_another_address() {
    let home = Home::new();
    let far = guarded(&home, "");
    log_in(&home, &far, &[]);
    let other = guarded(&home, "");
    home.turn([]);
    assert_eq!(other.authorizations(), [""]);
}

#[test]
fn a_refused_key_is_blamed_on_the_header() {
    let home = Home::new();
    let far = guarded(&home, "");
    let entry = far.entry_with("far", "headers: {authorization: Bearer a-wrong-key}");
    home.set(json!({"mcp_servers": [entry]}));
    home.turn([]);
    home.log().has("`Authorization` header").lacks(COMMAND);
    home.cli(&["login", "far"]).exits(1).err.has("Remove it");
}

#[test]
fn login_says_why_a_server_has_none() {
    let home = Home::new();
    let open = HttpMcp::new();
    let other = HttpMcp::new();
    let local = home.mcp("local", "").entry();
    let servers = [
        open.entry_with("open", ""),
        open.entry_with("twin", ""),
        local,
    ];
    home.set(json!({"mcp_servers": servers}));
    home.agent(
        "scout",
        json!({"tools": [], "mcp_servers": [other.entry_with("twin", "")]}),
    );
    for (arguments, words) in [
        (&["open"][..], "works without a login"),
        (&["opne"], "no MCP server.*open"),
        (&["local"], "under `env`"),
        (&["twin"], "scout.*--agent"),
        (&["twin", "--agent", "scout"], "works without a login"),
    ] {
        let output = home.cli(&[&["login"], arguments].concat());
        output.exits(1).err.says(words);
    }
}

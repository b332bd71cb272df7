//! Staying connected to Discord's gateway.

use std::io::Read;
use std::net::TcpListener;

use crate::recovery::sees_once;
use crate::support::prelude::*;

#[test]
fn nothing_is_lost_or_doubled_when_the_gateway_drops() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    for resumable in [true, false] {
        home.discord.disconnect(resumable);
        let answer = bot.begin(owner("Into the gap."), []);
        sees_once(&home, &bot, &answer);
    }
    assert_eq!(
        (
            home.discord.resumes(),
            home.discord.logins().len(),
            home.model.of(MAIN).len()
        ),
        (1, 2, 5)
    );
}

#[test]
fn a_connection_whose_heartbeats_go_unanswered_is_replaced() {
    let home = Home::new();
    home.discord.heartbeats(200, false);
    let bot = home.start();
    bot.until("a new connection", || {
        home.discord.resumes() + home.discord.logins().len() > 1
    });
    home.discord.heartbeats(40_000, true);
    bot.turn(owner("Hello"), []);
}

#[test]
fn a_network_outage_is_unhealthy_is_resumed_and_does_not_hold_up_a_stop() {
    let home = Home::new();
    let bot = home.start();
    bot.until("health", || home.cli(&["health"]).code == Some(0));
    home.discord.go_down();
    bot.logs("no connection to Discord");
    home.cli(&["health"]).exits(1);
    let answer = bot.begin(owner("Into the gap."), []);
    home.discord.come_back();
    bot.sees(&answer);
    assert_eq!(
        (home.discord.resumes(), home.discord.logins().len()),
        (1, 1)
    );

    home.discord.go_down();
    bot.until("the loss to be noticed", || {
        home.cli(&["health"]).code == Some(1)
    });
    bot.stop();
}

#[test]
fn a_connection_that_never_greets_is_replaced() {
    let home = Home::new();
    let bot = home.start();
    home.discord.stall_next_connection();
    home.discord.disconnect(true);
    bot.turn(owner("Hello"), []);
    bot.process.log().has("it does not answer");
}

#[test]
fn logins_back_off_within_one_run_too() {
    let home = Home::new();
    let bot = home.start();
    home.discord.reject_logins();
    home.discord.disconnect(false);
    bot.logs("The last 3 logins failed");
}

/// The real gateway is `wss://`, which needs a feature that nothing else would miss.
#[test]
fn a_secure_gateway_gets_a_tls_handshake() {
    const TLS_HANDSHAKE: [u8; 2] = [0x16, 0x03];
    let home = Home::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    home.discord
        .move_gateway(&format!("wss://{}", listener.local_addr().unwrap()));
    let _bot = home.spawn(home.command(&["run"]), "");
    let (mut stream, _) = until_some("a connection", || listener.accept().ok());
    let mut start = [0; 2];
    stream.set_nonblocking(false).unwrap();
    stream.read_exact(&mut start).unwrap();
    assert_eq!(start, TLS_HANDSHAKE);
}

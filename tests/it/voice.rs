//! Voice messages and audio files.

use std::{
    io::Cursor,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Multipart,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use ogg::{PacketWriteEndInfo, PacketWriter};
use opus_rs::{Application, OpusEncoder};

use crate::support::{prelude::*, server::Server};

/// What a speech host was sent.
#[derive(Clone, Default)]
struct Upload {
    authorization: String,
    model: String,
    file_name: String,
    bytes: Vec<u8>,
}

/// A speech host that always gives this answer, and the last upload that it got.
fn host(home: &Home, status: u16, answer: &'static str) -> (Server, Arc<Mutex<Upload>>) {
    let last = Arc::<Mutex<Upload>>::default();
    let record = last.clone();
    let transcribe = move |headers: HeaderMap, mut form: Multipart| async move {
        let mut upload = Upload::default();
        headers["authorization"]
            .to_str()
            .unwrap()
            .clone_into(&mut upload.authorization);
        while let Some(field) = form.next_field().await.unwrap() {
            if let Some(name) = field.file_name() {
                name.clone_into(&mut upload.file_name);
                upload.bytes = field.bytes().await.unwrap().into();
            } else if field.name() == Some("model") {
                upload.model = field.text().await.unwrap();
            }
        }
        *record.lock().unwrap() = upload;
        (StatusCode::from_u16(status).unwrap(), answer)
    };
    let server = Server::new(Router::new().route("/v1/audio/transcriptions", post(transcribe)));
    let base_url = server.url() + "/v1/";
    home.set(json!({"speech": {"base_url": base_url, "model": "ears", "api_key": "made-up-key"}}));
    (server, last)
}

/// One second at 400 Hz, as Discord would send it.
fn tone() -> Vec<u8> {
    let wave = |n: u16| (f32::from(n) / 120.0 * std::f32::consts::TAU).sin() / 2.0;
    let frame: Vec<f32> = (0..960).map(wave).collect();
    let mut encoder = OpusEncoder::new(48_000, 1, Application::Voip).unwrap();
    let mut packets = vec![
        b"OpusHead\x01\x01\0\0\x80\xbb\0\0\0\0\0".to_vec(),
        b"OpusTags\0\0\0\0\0\0\0\0".to_vec(),
    ];
    for _ in 0..50 {
        let mut packet = [0; 1275];
        let length = encoder.encode(&frame, frame.len(), &mut packet).unwrap();
        packets.push(packet[..length].to_vec());
    }
    let mut writer = PacketWriter::new(Vec::new());
    for packet in packets {
        writer
            .write_packet(packet, 1, PacketWriteEndInfo::EndPage, 0)
            .unwrap();
    }
    writer.into_inner()
}

#[test]
fn a_voice_message_becomes_the_message_and_the_reply_shows_it() {
    let home = Home::new();
    let (_host, last) = host(&home, 200, r#"{"text": " When is\n high tide?"}"#);
    let bot = home.start();
    let request = bot.turn(owner("").dm().file("voice-message.ogg", tone()), []);
    request
        .news()
        .has("]\nWhen is high tide?")
        .has("-voice-message.ogg");
    bot.sees("> Heard: `When is high tide?`\n\n");

    let upload = last.lock().unwrap().clone();
    assert_eq!(
        [upload.authorization, upload.model, upload.file_name],
        ["Bearer made-up-key", "ears", "recording.wav"]
    );
    let wav = hound::WavReader::new(Cursor::new(upload.bytes)).unwrap();
    assert_eq!((wav.spec().sample_rate, wav.duration()), (16_000, 16_000));
    let samples: Vec<i16> = wav.into_samples().flatten().skip(8000).collect();
    let rises = samples
        .windows(2)
        .filter(|pair| pair[0] < 0 && pair[1] >= 0)
        .count();
    assert!(
        (195..=205).contains(&rises),
        "{rises} waves in half a second"
    );
}

#[test]
fn other_audio_goes_as_it_is_and_a_quoted_voice_is_not_the_persons_own() {
    let home = Home::new();
    let (_host, last) = host(&home, 200, r#"{"text": "Open the gate."}"#);
    let bot = home.start();
    let memo = member("").unaddressed().file("memo.MP3", *b"ID3\0sound");
    let quoted = home.discord.post(memo);
    let news = bot
        .turn(owner("What does she say?").reply_to(&quoted), [])
        .news();
    news.has("-memo.MP3. It says:]\nOpen the gate.");
    let upload = last.lock().unwrap().clone();
    assert_eq!(upload.file_name, "recording.mp3");
    assert_eq!(upload.bytes, b"ID3\0sound");
}

#[test]
fn a_recording_that_is_not_heard_is_kept_and_the_person_is_told_why() {
    let whole = tone();
    let cut = whole[..whole.len() - 3].to_vec();
    for (answer, bytes, why) in [
        (None, &whole, "speech.base_url"),
        (Some((401, "")), &whole, "speech.api_key"),
        (
            Some((200, r#"{"error": "bad audio"}"#)),
            &whole,
            "bad audio",
        ),
        (
            Some((200, r#"{"text": " [BLANK_AUDIO]"}"#)),
            &whole,
            "no words",
        ),
        (Some((200, r#"{"text": "Hello."}"#)), &cut, "damaged"),
    ] {
        let home = Home::new();
        let _host = answer.map(|(status, body)| host(&home, status, body));
        let bot = home.start();
        let request = bot.turn(owner("").dm().file("voice-message.ogg", bytes.clone()), []);
        request.news().has("-voice-message.ogg").has(why);
        bot.sees("could not hear").text.has(why);
    }
}

#[test]
fn half_a_speech_setting_is_an_error() {
    let home = Home::new();
    home.set("speech: {base_url: 'http://localhost:1/v1'}");
    home.cli(&["check"]).err.has("speech.model").has("missing");
}

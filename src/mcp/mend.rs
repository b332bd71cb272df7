//! Mends messages that are not quite JSON. rmcp would pass over them, and leave a call waiting.

use std::{borrow::Cow, io, sync::LazyLock};

use regex::{Captures, Regex};
use rmcp::{
    model::{ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage},
    transport::async_rw::DEFAULT_MAX_LINE_LENGTH,
};
use tokio::io::AsyncRead;
use tokio_util::{
    bytes::BytesMut,
    codec::{Decoder, FramedRead},
    io::StreamReader,
};

/// The code of the error that stands in for an answer which is past mending.
pub const UNREADABLE: ErrorCode = ErrorCode(-31_700);

/// A string, a bracket, a colon, or a bare word or number.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[\[\]{}:]|[-+.0-9A-Za-z]+"#).expect("a valid pattern")
});

/// Within a string: a surrogate pair, a lone surrogate, any other escape, or a control character.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
    let lone = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}";
    let pattern = format!(r"{pair}|(?<lone>{lone})|\\.|(?<control>[\x00-\x1f])");
    Regex::new(&pattern).expect("a valid pattern")
});

/// The message in a form that rmcp reads, or an error for the request that it answers. Anything
/// else, such as a log line, stays as it is.
pub fn message(original: &str) -> Cow<'_, str> {
    let json = original.trim_start_matches('\u{feff}').trim();
    if !json.starts_with('{') || parse(json).is_ok() {
        return json.into();
    }
    let mended = TOKEN.replace_all(json, |found: &Captures| mend_token(&found[0]));
    let Err(error) = parse(&mended) else {
        return mended;
    };
    let Some(id) = answered_request(json) else {
        return json.into();
    };
    let error = ErrorData::new(UNREADABLE, error.to_string(), None);
    let stand_in = ServerJsonRpcMessage::error(error, Some(id));
    serde_json::to_string(&stand_in).map_or(json.into(), Cow::from)
}

fn parse(json: &str) -> serde_json::Result<ServerJsonRpcMessage> {
    serde_json::from_str(json)
}

/// Python writes numbers that JSON lacks, and JavaScript cuts strings inside a character.
fn mend_token(token: &str) -> String {
    if ["NaN", "Infinity", "-Infinity"].contains(&token) {
        return format!("\"{token}\"");
    }
    let mend_escape = |found: &Captures| {
        if found.name("lone").is_some() {
            char::REPLACEMENT_CHARACTER.to_string()
        } else if found.name("control").is_some() {
            format!("\\u{:04x}", found[0].as_bytes()[0])
        } else {
            found[0].to_owned()
        }
    };
    ESCAPE.replace_all(token, mend_escape).into_owned()
}

/// The `id` of what looks like an answer, however broken the rest is.
fn answered_request(json: &str) -> Option<RequestId> {
    let mut depth = 0_usize;
    let mut previous = "";
    let mut keys = Vec::new();
    let mut id = None;
    for token in TOKEN.find_iter(json).map(|found| found.as_str()) {
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            ":" if depth == 1 => keys.push(previous.trim_matches('"')),
            _ if depth == 1 && previous == ":" && keys.last() == Some(&"id") => id = Some(token),
            _ => {}
        }
        previous = token;
    }
    let is_protocol = keys.contains(&"jsonrpc") || keys.contains(&"result");
    if !is_protocol || keys.contains(&"method") {
        return None;
    }
    serde_json::from_str(id?).ok()
}

/// A server's standard output, with each line mended.
pub fn lines(output: impl AsyncRead + Send + Unpin) -> impl AsyncRead + Send + Unpin {
    StreamReader::new(FramedRead::new(output, Lines::default()))
}

#[derive(Default)]
struct Lines {
    /// How much of the buffer is known to hold no line end.
    searched: usize,
    /// The line is too long to hold, and goes through as it comes for rmcp to refuse.
    oversized: bool,
}

impl Decoder for Lines {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let unsearched = &buffer[self.searched..];
        let Some(end) = unsearched.iter().position(|byte| *byte == b'\n') else {
            self.oversized |= buffer.len() > DEFAULT_MAX_LINE_LENGTH;
            if self.oversized && !buffer.is_empty() {
                self.searched = 0;
                return Ok(Some(buffer.split()));
            }
            self.searched = buffer.len();
            return Ok(None);
        };
        let line = buffer.split_to(self.searched + end + 1);
        self.searched = 0;
        if std::mem::take(&mut self.oversized) {
            return Ok(Some(line));
        }
        let mended = format!("{}\n", message(&String::from_utf8_lossy(&line)));
        Ok(Some(mended.as_str().into()))
    }

    /// An unfinished last line is no message.
    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        self.decode(buffer)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn mended(json: &str) -> Value {
        serde_json::from_str(&message(json)).unwrap()
    }

    #[test]
    fn what_javascript_and_python_get_wrong_is_mended() {
        for (given, wanted) in [
            (r#""a\ud83d""#, json!("a\u{fffd}")),
            (r#""\ude00\ud83d\ude00""#, json!("\u{fffd}😀")),
            (r#"["\\ud83d NaN", NaN]"#, json!([r"\ud83d NaN", "NaN"])),
            ("[-Infinity,Infinity]", json!(["-Infinity", "Infinity"])),
            ("\"a\tb\"", json!("a\tb")),
        ] {
            let answer = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"v":{given}}}}}"#);
            assert_eq!(mended(&answer)["result"]["v"], wanted, "{given}");
        }
    }

    #[test]
    fn an_answer_past_mending_fails_its_own_request() {
        for answer in [
            r#"{"jsonrpc":"2.0","id":7,"result":{"id":1,"text":"cut o"#,
            r#"{"result":{"id":1,"text":"}","v":undefined},"jsonrpc":"2.0","id":7}"#,
            r#"{"jsonrpc":"2.0","id":7,"error":"no"}"#,
            r#"{"jsonrpc":"2.0","id":7,"result":{"v":1e999}}"#,
        ] {
            let stand_in = mended(answer);
            assert_eq!(stand_in["id"], 7, "{answer}");
            assert_eq!(stand_in["error"]["code"], UNREADABLE.0, "{answer}");
        }
    }

    #[test]
    fn what_is_no_answer_is_left_alone() {
        for line in [
            "Listening on stdio",
            r#"{"id":7,"level":"info","error":"none"}"#,
            r#"{"jsonrpc":"2.0","id":7,"method":"ping","params":{"v":undefined}}"#,
        ] {
            assert_eq!(message(line), line);
        }
    }

    #[test]
    fn a_line_too_long_to_hold_goes_through_and_the_next_is_mended() {
        let mut lines = Lines::default();
        let mut buffer = BytesMut::zeroed(DEFAULT_MAX_LINE_LENGTH + 1);
        assert!(lines.decode(&mut buffer).unwrap().is_some());
        buffer.extend_from_slice(b"end \n next \n");
        assert_eq!(lines.decode(&mut buffer).unwrap().unwrap(), "end \n");
        assert_eq!(lines.decode(&mut buffer).unwrap().unwrap(), "next\n");
    }
}

//! What one message should show, and how Discord is told so.

use std::sync::Arc;

use serde_json::{Value, json};
use serenity::all::ButtonStyle;

use crate::{domain::ids::UserId, frontends::discord::connect::rest::Content};

const ACTION_ROW: u8 = 1;
const BUTTON: u8 = 2;
const BUTTONS_IN_A_ROW: usize = 5;

/// One message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub text: String,
    pub buttons: Vec<Button>,
    pub file: Option<File>,
    /// The only person whom it may notify.
    pub ping: Option<UserId>,
}

/// A button under a message.
#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    /// Comes back when the button is pressed.
    pub id: String,
    pub label: String,
    pub style: ButtonStyle,
}

/// A file that goes with a message.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl Piece {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn with_file(mut self, name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.file = Some(File {
            name: name.to_owned(),
            bytes: bytes.into(),
        });
        self
    }

    /// Every body that goes to Discord starts here, so none can lack `allowed_mentions`.
    pub fn body(&self) -> Value {
        let attachments = match &self.file {
            Some(file) => json!([{"id": 0, "filename": file.name}]),
            None => json!([]),
        };
        let pinged = match self.ping {
            Some(user) => json!([user.to_string()]),
            None => json!([]),
        };
        json!({
            "content": self.text,
            "components": self.button_rows(),
            "attachments": attachments,
            "allowed_mentions": {"parse": [], "users": pinged, "replied_user": false},
        })
    }

    /// A body for this piece, with the file that is uploaded beside it.
    pub fn content<'a>(&'a self, json: &'a Value) -> Content<'a> {
        let file = self.file.as_ref();
        Content { json, file }
    }

    fn button_rows(&self) -> Value {
        let row = |buttons: &[Button]| {
            let buttons: Value = buttons.iter().map(Button::component).collect();
            json!({"type": ACTION_ROW, "components": buttons})
        };
        self.buttons.chunks(BUTTONS_IN_A_ROW).map(row).collect()
    }
}

impl Button {
    fn component(&self) -> Value {
        json!({"type": BUTTON, "style": self.style, "label": self.label, "custom_id": self.id})
    }
}

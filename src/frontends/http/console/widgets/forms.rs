//! What an owner acts with. Each form posts to `actions`, and needs no script.

use maud::{Markup, html};

use crate::{
    domain::{ids::TurnId, lesson},
    engine::insight::ServerReport,
};

/// A button that does something to the thing with this id.
pub fn button(label: &str, action: &str, id: i64) -> Markup {
    form(
        action,
        &html! { (hidden("id", &id.to_string())) button.button { (label) } },
    )
}

pub fn form(action: &str, content: &Markup) -> Markup {
    html! { form.action method="post" action={ "/actions/" (action) } { (content) } }
}

pub fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

pub fn reload() -> Markup {
    form("reload", &html! { button.button { "Reload" } })
}

pub fn restart(server: &ServerReport) -> Markup {
    let content = html! {
        (hidden("owner", &server.owner))
        (hidden("server", &server.name))
        button.button aria-label={ "Restart " (server.name) } { "Restart" }
    };
    form("restart", &content)
}

pub fn teach(turn: TurnId, subagents: &[String]) -> Markup {
    let content = html! {
        (hidden("id", &turn.to_string()))
        select name="agent" required aria-label="Who should have had it" {
            option value="" { "It was for…" }
            option { (lesson::CHAT) }
            @for name in subagents { option { (name) } }
        }
        button.button { "Teach" }
    };
    form("teach", &content)
}

pub fn pause_or_resume(is_paused: bool) -> Markup {
    if is_paused {
        return form("resume", &html! { button.button { "Resume" } });
    }
    let content = html! {
        button.button { "Pause" }
        select name="length" aria-label="For how long" {
            option value="" { "until resumed" }
            option value="1h" { "for an hour" }
            option value="8h" { "for 8 hours" }
        }
    };
    form("pause", &content)
}

/// A line to write in. `button` sends it.
pub fn line(label: &str, button: &str) -> Markup {
    html! {
        input name="text" required autocomplete="off" placeholder=(label) aria-label=(label);
        button.button { (button) }
    }
}

//! Whom a reminder is for.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::{
    domain::{
        identity::{Mention, Place},
        ids::UserId,
        request::Request,
    },
    tools::{Context, ToolError},
};

/// What models write for the person who asks.
const THE_ASKER: [&str; 7] = ["me", "myself", "self", "you", "user", "the user", "us"];
const MAX_SEARCHED_TURNS: u32 = 100;

static REMINDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:remind|ping|reminder (?:for|to)) +(me\b|@[\w.]*\w)").expect("valid")
});

/// The person whom `given` names or, without it, whom the message says to remind. None is the
/// person who asks. `place` is where the reminder will be posted.
pub async fn find(
    context: &Context,
    given: &str,
    place: &Place,
) -> Result<Option<Mention>, ToolError> {
    let request = &context.turn.request;
    let name = given
        .trim()
        .trim_matches(['<', '@', '!', '>'])
        .to_lowercase();
    if THE_ASKER.contains(&name.as_str()) || name == request.person.name.to_lowercase() {
        return Ok(None);
    }
    let found = if name.is_empty() {
        reminded(&request.text, &request.mentions).cloned()
    } else {
        Some(named(context, &name).await?)
    };
    let is_someone_else = |it: &Mention| Some(it.user) != request.person.on_discord();
    let Some(recipient) = found.filter(is_someone_else) else {
        return Ok(None);
    };

    let Some(platform) = context.platform.as_ref().filter(|_| place.guild.is_some()) else {
        return Err(
            "Nobody else would see a reminder here. Ask in a channel that they read.".into(),
        );
    };
    let rank = platform.rank(recipient.user, place).await;
    match rank.map_err(|failure| format!("{failure}."))? {
        Some(_) => Ok(Some(recipient)),
        None => Err(format!(
            "{} has no access to the bot here. An owner can use /access add.",
            recipient.name
        )
        .into()),
    }
}

/// The person of this id or name, among those who have spoken or been mentioned here.
async fn named(context: &Context, name: &str) -> Result<Mention, ToolError> {
    let conversation = context.turn.conversation;
    let requests = context
        .store
        .read(move |db| db.latest_requests(conversation, MAX_SEARCHED_TURNS));
    let id = name.parse().ok().filter(|id| *id > 0).map(UserId);
    let mut known = requests.await?.into_iter().flat_map(people_in);
    let found = known.find(|it| Some(it.user) == id || it.name.to_lowercase() == name);

    let request = &context.turn.request;
    let by_id = id.map(Mention::of);
    let by_words = reminded(&request.text, &request.mentions).cloned();
    found.or(by_id).or(by_words).ok_or_else(|| {
        "I do not know who that is. Ask the person to @mention them. If the reminder is for the \
         person who asks, leave out `for`."
            .into()
    })
}

fn people_in(request: Request) -> impl Iterator<Item = Mention> {
    let user = request.person.on_discord();
    let name = request.person.name;
    let speaker = user.map(|user| Mention { user, name });
    request.mentions.into_iter().chain(speaker)
}

/// The one person whom the words say to remind, if that is not their author.
fn reminded<'a>(words: &str, mentions: &'a [Mention]) -> Option<&'a Mention> {
    let own_lines = words.lines().filter(|line| !line.starts_with('>'));
    let found = own_lines.flat_map(|line| REMINDED.captures_iter(line));
    let who = found.map(|it| it[1].to_owned()).all_equal_value().ok()?;
    let name = who.strip_prefix('@')?;
    mentions.iter().find(|mention| mention.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_counts_only_where_the_words_say_to_remind_them() {
        let mentions = [Mention {
            user: UserId(7),
            name: "milo.b".to_owned(),
        }];
        for (words, is_for_them) in [
            ("At five, remind @milo.b.", true),
            ("Set a reminder for @milo.b at five", true),
            ("Remind me to call @milo.b", false),
            ("Remind me to remind @milo.b", false),
            ("> Remind @milo.b\nSet one for five.", false),
        ] {
            assert_eq!(reminded(words, &mentions).is_some(), is_for_them, "{words}");
        }
    }
}

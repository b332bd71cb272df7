//! Whether a thing is in the state that a word means. The model picks among the states that the
//! server has shown, and code compares. Asked "is it so?", a small model would always agree.

use itertools::Itertools;
use serde_json::json;

use super::{Errand, Flow, slots};
use crate::{agent::decide::decision::Decision, domain::thing::Thing, util::text::terms};

/// With more, the field is a measure or a sentence.
const MAX_STATES: usize = 6;
const PICKING: &str = "Pick the state that is closest in meaning.";
const EXAMPLES: [(&str, &str); 3] = [
    (r#"Is "shut" more like closed or open?"#, "closed"),
    (
        r#"Is "busy" more like idle, printing or jammed?"#,
        "printing",
    ),
    (r#"Is "drained" more like empty or full?"#, "empty"),
];

/// What the thing is doing just now.
pub(super) fn of(thing: &Thing) -> Option<&str> {
    slots::field(thing, "state").or_else(|| slots::field(thing, "status"))
}

/// None if that cannot be told: all of its sort stand alike, their states are no plain words, or
/// the model wavers.
pub(super) async fn is_in(errand: &Errand<'_>, thing: &Thing, word: &str) -> Flow<Option<bool>> {
    let Some(own) = of(thing) else {
        return Ok(None);
    };
    let is_the_word = |state: &str| terms::of_text(state) == terms::of_text(word);
    let of_its_sort = errand.known.things().filter(|it| it.noun == thing.noun);
    let mut states = of_its_sort.filter_map(of).unique().sorted().collect_vec();
    if let Some(named) = states.iter().find(|state| is_the_word(state)) {
        return Ok(Some(*named == own));
    }
    let are_words = states.iter().all(|it| it.chars().all(char::is_alphabetic));
    if !are_words || !(2..=MAX_STATES).contains(&states.len()) {
        return Ok(None);
    }
    // In doubt a small model takes the last that it was offered, so it is asked both ways round.
    let picked = closest(errand, word, &states).await?;
    states.reverse();
    let is_sure = closest(errand, word, &states).await? == picked;
    Ok(picked.filter(|_| is_sure).map(|state| state == own))
}

async fn closest<'s>(errand: &Errand<'_>, word: &str, states: &[&'s str]) -> Flow<Option<&'s str>> {
    let text = format!(r#"Is "{word}" more like {}?"#, states.join(" or "));
    let examples = EXAMPLES.map(|(example, state)| (example.to_owned(), json!({"state": state})));
    let decision = Decision::new("Picking a state", PICKING, examples);
    let picked = decision
        .pick(errand.model(), &text, "state", states)
        .await?;
    Ok(picked.map(|position| states[position]))
}

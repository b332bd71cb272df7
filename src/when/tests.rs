use itertools::Itertools;

use super::*;

/// A Saturday afternoon, the day before Oslo's clocks go forward.
const NOW: &str = "2027-03-27T15:20[Europe/Oslo]";

const MOMENTS: &[(&str, &str)] = &[
    ("20m", "Sat 2027-03-27 15:40"),
    ("1h30m", "Sat 2027-03-27 16:50"),
    ("PT90M", "Sat 2027-03-27 16:50"),
    ("in two hours", "Sat 2027-03-27 17:20"),
    ("in half an hour", "Sat 2027-03-27 15:50"),
    ("an hour and a half from now", "Sat 2027-03-27 16:50"),
    ("in a quarter of an hour", "Sat 2027-03-27 15:35"),
    ("in twenty-five minutes", "Sat 2027-03-27 15:45"),
    ("in 1.5 hours", "Sat 2027-03-27 16:50"),
    ("in 1,5 hours", "Sat 2027-03-27 16:50"),
    ("in a decade", "Fri 2037-03-27 15:20"),
    ("for 5 minutes", "Sat 2027-03-27 15:25"),
    ("in 2 days", "Mon 2027-03-29 15:20"),
    ("in 48 hours", "Mon 2027-03-29 16:20"),
    ("in 3 days at 8pm", "Tue 2027-03-30 20:00"),
    ("Tomorrow at 9", "Sun 2027-03-28 09:00"),
    ("tomorrow 9:00", "Sun 2027-03-28 09:00"),
    ("tomorrow 02:30", "Sun 2027-03-28 03:30"),
    ("tomorrow 2:30", "Sun 2027-03-28 14:30"),
    ("tomorrow 6:00", "Sun 2027-03-28 06:00"),
    ("this time tomorrow", "Sun 2027-03-28 15:20"),
    ("day after tomorrow", "Mon 2027-03-29 09:00"),
    ("a week from Friday at noon", "Fri 2027-04-09 12:00"),
    ("an hour before midnight", "Sat 2027-03-27 23:00"),
    ("at 5", "Sat 2027-03-27 17:00"),
    ("at 9", "Sat 2027-03-27 21:00"),
    ("at 3", "Sun 2027-03-28 15:00"),
    ("12:30", "Sun 2027-03-28 12:30"),
    ("09:00", "Sun 2027-03-28 09:00"),
    ("17:30:00", "Sat 2027-03-27 17:30"),
    ("quarter to eight in the evening", "Sat 2027-03-27 19:45"),
    ("half past nine tomorrow", "Sun 2027-03-28 09:30"),
    ("tonight at 8", "Sat 2027-03-27 20:00"),
    ("tonight at 1", "Sun 2027-03-28 01:00"),
    ("tonight at midnight", "Sun 2027-03-28 00:00"),
    ("tomorrow at 12 at night", "Mon 2027-03-29 00:00"),
    ("tomorrow at 12am", "Sun 2027-03-28 00:00"),
    ("5 p.m. on Friday", "Fri 2027-04-02 17:00"),
    ("saturday 20:00", "Sat 2027-03-27 20:00"),
    ("saturday noon", "Sat 2027-04-03 12:00"),
    ("next saturday 20:00", "Sat 2027-04-03 20:00"),
    ("next sunday", "Sun 2027-04-04 09:00"),
    ("this coming sunday", "Sun 2027-03-28 09:00"),
    ("wednesday next week", "Wed 2027-03-31 09:00"),
    ("3 fridays from now", "Fri 2027-04-16 09:00"),
    ("March 3 at 9am", "Fri 2028-03-03 09:00"),
    ("the twenty-first of May", "Fri 2027-05-21 09:00"),
    ("the 31st", "Wed 2027-03-31 09:00"),
    ("Feb 29", "Tue 2028-02-29 09:00"),
    ("20 of next month", "Tue 2027-04-20 09:00"),
    ("the last Friday of April", "Fri 2027-04-30 09:00"),
    ("beginning of next month", "Thu 2027-04-01 09:00"),
    ("end of the month", "Wed 2027-03-31 09:00"),
    ("the Monday after Christmas", "Mon 2027-12-27 09:00"),
    ("4/15", "Thu 2027-04-15 09:00"),
    ("Friday 4/6/2027", "Fri 2027-06-04 09:00"),
    ("1.5.2027", "Sat 2027-05-01 09:00"),
    ("1. 5. 2027 14.30", "Sat 2027-05-01 14:30"),
    ("May-01-2027", "Sat 2027-05-01 09:00"),
    ("2027-05-01", "Sat 2027-05-01 09:00"),
    ("2027-05-01 7:15", "Sat 2027-05-01 07:15"),
    ("2027-05-01 5:15", "Sat 2027-05-01 05:15"),
    ("2027-05-01T00:00", "Sat 2027-05-01 00:00"),
    ("2027-05-01T07:15:00Z", "Sat 2027-05-01 09:15"),
    ("2027-05-01 07:15:00-04:00", "Sat 2027-05-01 13:15"),
    ("monday 9am EST", "Mon 2027-03-29 15:00"),
    ("monday 9am Tokyo time", "Mon 2027-03-29 02:00"),
];

/// Each with its first three times.
const REPEATS: &[(&str, &str)] = &[
    ("every day at 7", "03-28 07:00, 03-29 07:00, 03-30 07:00"),
    ("every 1 day", "03-28 09:00, 03-29 09:00, 03-30 09:00"),
    ("every 3 days", "03-30 15:20, 04-02 15:20, 04-05 15:20"),
    ("every 2 weeks", "04-10 15:20, 04-24 15:20, 05-08 15:20"),
    ("every 7 minutes", "03-27 15:27, 03-27 15:34, 03-27 15:41"),
    (
        "every hour and a half",
        "03-27 16:50, 03-27 18:20, 03-27 19:50",
    ),
    ("every 8 hours", "03-27 23:20, 03-28 07:20, 03-28 15:20"),
    ("every 24 hours", "03-28 15:20, 03-29 15:20, 03-30 15:20"),
    (
        "hourly on the hour",
        "03-27 16:00, 03-27 17:00, 03-27 18:00",
    ),
    ("weekdays 7:30am", "03-29 07:30, 03-30 07:30, 03-31 07:30"),
    (
        "Monday, Wednesday at 9am",
        "03-29 09:00, 03-31 09:00, 04-05 09:00",
    ),
    (
        "every other Friday at 5",
        "04-02 17:00, 04-16 17:00, 04-30 17:00",
    ),
    ("every 4 weekends", "03-28 09:00, 04-24 09:00, 04-25 09:00"),
    (
        "daily at 8am and 8:30pm",
        "03-27 20:30, 03-28 08:00, 03-28 20:30",
    ),
    (
        "daily except Sunday",
        "03-29 09:00, 03-30 09:00, 03-31 09:00",
    ),
    (
        "daily except Sunday at 8pm",
        "03-27 20:00, 03-29 20:00, 03-30 20:00",
    ),
    (
        "daily at midnight except Sunday",
        "03-28 00:00, 03-30 00:00, 03-31 00:00",
    ),
    (
        "daily except tomorrow and March 30",
        "03-29 09:00, 03-31 09:00, 04-01 09:00",
    ),
    (
        "mondays except in April",
        "03-29 09:00, 05-03 09:00, 05-10 09:00",
    ),
    (
        "every 8 hours except weekends",
        "03-29 07:20, 03-29 15:20, 03-29 23:20",
    ),
    (
        "hourly except at 17:20",
        "03-27 16:20, 03-27 18:20, 03-27 19:20",
    ),
    (
        "every month at the end",
        "03-31 09:00, 04-30 09:00, 05-31 09:00",
    ),
    (
        "sundays at midnight",
        "03-29 00:00, 04-05 00:00, 04-12 00:00",
    ),
    (
        "monthly on the 31st",
        "03-31 09:00, 04-30 09:00, 05-31 09:00",
    ),
    (
        "1st and 3rd Friday of each month",
        "04-02 09:00, 04-16 09:00, 05-07 09:00",
    ),
    (
        "every year on Feb 29",
        "02-29 09:00, 02-28 09:00, 02-28 09:00",
    ),
    (
        "every 2 weeks from May 3 at 8",
        "05-03 08:00, 05-17 08:00, 05-31 08:00",
    ),
    ("every evening until tomorrow", "03-27 19:00, 03-28 19:00"),
    ("every morning for 2 days", "03-28 09:00, 03-29 09:00"),
    (
        "daily starting May 3 for 2 times",
        "05-03 09:00, 05-04 09:00",
    ),
    (
        "starting April 1 on weekends",
        "04-03 09:00, 04-04 09:00, 04-10 09:00",
    ),
    ("mondays for 2 times", "03-29 09:00, 04-05 09:00"),
];

fn now() -> ZonedDateTime {
    NOW.parse().unwrap()
}

fn first_time(text: &str, now: &ZonedDateTime) -> Result<String, Refusal> {
    let when = parse(text, now)?;
    assert_eq!(when.again, Again::Never, "{text}");
    Ok(time::local(when.first, now.time_zone()))
}

fn times(text: &str, now: &ZonedDateTime, count: usize) -> Vec<Timestamp> {
    let when = parse(text, now).unwrap_or_else(|refusal| panic!("{text}: {refusal}"));
    let Again::Repeat(repeat) = &when.again else {
        panic!("{text} does not repeat");
    };
    let next = |last: &Timestamp| repeat.next_after(*last, &when.zone);
    let all = std::iter::successors(Some(when.first), next);
    all.take(count).collect()
}

fn shown(times: &[Timestamp], format: &str) -> String {
    let local = |time: &Timestamp| time.to_zoned_datetime(now().time_zone().clone());
    let show = |time| local(time).strftime(format).to_string();
    times.iter().map(show).join(", ")
}

#[test]
fn moments_are_read_as_people_say_them() {
    for (text, wanted) in MOMENTS {
        assert_eq!(first_time(text, &now()).as_deref(), Ok(*wanted), "{text}");
    }
}

#[test]
fn just_after_midnight_it_is_still_tonight() {
    let now = "2027-05-01T00:30[Europe/Oslo]".parse().unwrap();
    let read = first_time("tonight at 2", &now);
    assert_eq!(read.as_deref(), Ok("Sat 2027-05-01 02:00"));
}

#[test]
fn repeats_are_read_as_people_say_them() {
    for (text, wanted) in REPEATS {
        let times = times(text, &now(), 3);
        assert_eq!(shown(&times, "%m-%d %H:%M"), *wanted, "{text}");
    }
}

#[test]
fn an_end_counts_from_the_start_unless_its_words_count_from_today() {
    for (text, wanted) in [
        ("wednesdays from November until June", "2028-05-31"),
        ("daily from Tuesday until Monday", "2027-04-05"),
        ("daily at 8 from Tuesday until Monday at 7", "2027-04-04"),
        ("daily from April 20 until the 3rd", "2027-05-03"),
        ("daily from May 3 until May 3", "2027-05-03"),
        ("daily from Monday until next Friday", "2027-04-02"),
        ("daily from Monday until in 4 days", "2027-03-31"),
    ] {
        let last = times(text, &now(), 100).pop().unwrap();
        assert_eq!(shown(&[last], "%F"), wanted, "{text}");
    }
    let backwards = parse("daily from Monday until tomorrow", &now());
    assert_eq!(backwards, Err(Refusal::Past));
}

#[test]
fn a_cron_line_is_kept_as_it_is() {
    let when = parse("0 9 * * MON", &now()).unwrap();
    assert_eq!(when.again, Again::Cron("0 9 * * MON".to_owned()));
    assert_eq!(shown(&[when.first], "%a %H:%M"), "Mon 09:00");
}

#[test]
fn a_clock_change_neither_skips_nor_doubles_nor_moves_a_repeat() {
    let autumn = "2027-10-30T23:30[Europe/Oslo]".parse().unwrap();
    for (text, now, wanted) in [
        (
            "daily at 02:30",
            &now(),
            "03:30+02, 02:30+02, 02:30+02, 02:30+02",
        ),
        (
            "daily at 02:30",
            &autumn,
            "02:30+02, 02:30+01, 02:30+01, 02:30+01",
        ),
        (
            "every 3 hours",
            &autumn,
            "02:30+02, 05:30+01, 08:30+01, 11:30+01",
        ),
        (
            "every hour",
            &autumn,
            "00:30+02, 01:30+02, 02:30+02, 02:30+01",
        ),
    ] {
        let all = shown(&times(text, now, 4), "%H:%M%z");
        assert_eq!(
            all.replace("00,", ",").strip_suffix("00"),
            Some(wanted),
            "{text}"
        );
    }
}

#[test]
fn what_is_past_impossible_or_unclear_is_refused() {
    for text in [
        "now",
        "today 09:00",
        "this morning",
        "March 27 at 9am",
        "5 minutes ago",
    ] {
        assert_eq!(parse(text, &now()), Err(Refusal::Past), "{text}");
    }
    for text in ["Feb 30", "Monday May 1", "every April 31"] {
        assert_eq!(parse(text, &now()), Err(Refusal::NoSuchDay), "{text}");
    }
    for text in [
        "3/4",
        "tomorrow at 6",
        "every second Tuesday",
        "hourly from 9am to 5pm",
    ] {
        let refusal = parse(text, &now());
        assert!(matches!(refusal, Err(Refusal::Ambiguous(_))), "{text}");
    }
    let unclear = "soon|20|25:00|every 15|every 30 seconds|twice a day|tomorrow on Friday|9 to 5\
        |11:30-1:30|2027-05-01 09:00-11:00|May 3 - 5|3 May 15|9pm in the morning|in 1,500 days\
        |in 999 years|in 99999999999999999999 days|tomorrow in 2 hours|every 2 hours on weekdays\
        |hourly except at noon|daily 3 times|mondays except Monday|daily except in 2028|daily except tonight\
        |2027-05-01 for 3 days|1.5. 18:30|1.5. 18.30|1.5.20271|日本語のテキストです|";
    for text in unclear.split('|') {
        assert!(parse(text, &now()).is_err(), "{text}");
    }
}

#[test]
fn no_word_is_dropped() {
    for (text, _) in MOMENTS.iter().chain(REPEATS) {
        let words: Vec<&str> = text.split(' ').collect();
        for place in 0..=words.len() {
            let (before, after) = words.split_at(place);
            let negated = [before, &["not"], after].concat().join(" ");
            assert!(parse(&negated, &now()).is_err(), "{negated}");
        }
    }
}

#[test]
fn any_mix_of_known_words_is_refused_or_moves_forward() {
    let phrases = MOMENTS.iter().chain(REPEATS);
    let known = phrases.flat_map(|(text, _)| text.split(' '));
    let vocabulary: Vec<&str> = known
        .chain(["0", "0th", "9999999", "-", "before"])
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    let now = now();
    for _ in 0..5000 {
        let length = random.usize(1..=5);
        let mut words = (0..length).map(|_| vocabulary[random.usize(..vocabulary.len())]);
        let text = words.join(" ");
        if let Ok(When {
            again: Again::Repeat(_),
            ..
        }) = parse(&text, &now)
        {
            let times = times(&text, &now, 3);
            assert!(times.is_sorted_by(|a, b| a < b), "{text}");
        }
    }
}

use super::*;

/// The evening before Oslo's clocks go forward.
fn read(text: &str) -> Result<String, String> {
    let now: ZonedDateTime = "2027-03-27T18:00[Europe/Oslo]".parse().unwrap();
    let when = parse(text, &now)?;
    match when.cron {
        Some(cron) => Ok(cron),
        None => Ok(time::local(when.first, now.time_zone())),
    }
}

#[test]
fn times_are_read_as_people_say_them() {
    for (text, wanted) in [
        ("20m", "Sat 2027-03-27 18:20"),
        ("in 20 minutes", "Sat 2027-03-27 18:20"),
        ("in half an hour", "Sat 2027-03-27 18:30"),
        ("in 2 days", "Mon 2027-03-29 18:00"),
        ("Tomorrow at 9", "Sun 2027-03-28 09:00"),
        ("tomorrow 9:00", "Sun 2027-03-28 09:00"),
        ("tomorrow 2:30", "Sun 2027-03-28 03:30"),
        ("5 p.m. on Friday", "Fri 2027-04-02 17:00"),
        ("saturday noon", "Sat 2027-04-03 12:00"),
        ("tonight at 8", "Sat 2027-03-27 20:00"),
        ("17:30", "Sun 2027-03-28 17:30"),
        ("17:30:00", "Sun 2027-03-28 17:30"),
        ("19:30", "Sat 2027-03-27 19:30"),
        ("2027-05-01", "Sat 2027-05-01 09:00"),
        ("2027-05-01 7:15", "Sat 2027-05-01 07:15"),
        ("2027-05-01T07:15", "Sat 2027-05-01 07:15"),
        ("2027-05-01T07:15:00Z", "Sat 2027-05-01 09:15"),
        ("every day at 7", "0 7 * * *"),
        ("weekdays 7:30am", "30 7 * * 1-5"),
        ("every Monday and thursday at 5pm", "0 17 * * 1,4"),
        ("every 15 minutes", "*/15 * * * *"),
        ("0 9 * * MON", "0 9 * * MON"),
    ] {
        assert_eq!(read(text).as_deref(), Ok(wanted), "{text}");
    }
}

#[test]
fn the_past_and_nonsense_are_refused_with_the_local_time() {
    for text in [
        "today 9:00",
        "2020-01-01 9:00",
        "5 minutes ago",
        "soon",
        "",
        "25:00",
        "every 7 minutes",
        "日本語のテキストです",
    ] {
        let refusal = read(text).unwrap_err();
        assert!(refusal.contains("Sat 2027-03-27 18:00"), "{text}");
    }
}

//! Saved mails, and iCalendar files.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::{files::pdf, prelude::*};

/// Far enough ahead that today plays no part.
fn calendar(components: &str) -> String {
    let home = Home::new();
    home.set("{runtime: {timezone: Europe/Oslo}, tools: ['*']}");
    let text = format!("BEGIN:VCALENDAR\n{components}\nEND:VCALENDAR\n");
    home.write("workspace/a.ics", text.replace('\n', "\r\n"));
    home.result("Read", "path: a.ics")
}

#[test]
fn a_mail_is_read_with_its_attachments() {
    let part = |headers: &str, bytes: &[u8]| {
        let encoded = BASE64_STANDARD.encode(bytes);
        format!("--b\n{headers}\nContent-Transfer-Encoding: base64\n\n{encoded}\n")
    };
    let attached = |name| format!("Content-Type: application/octet-stream; name={name}");
    let mail = [
        "From: Ann <ann@example.org>\nSubject: =?utf-8?q?Caf=C3=A9?=\n\
         Content-Type: multipart/mixed; boundary=b\n\n",
        &part(
            "Content-Type: text/html; charset=iso-8859-1",
            b"<p>It costs \xa35.</p>",
        ),
        &part(
            &attached("bill.pdf"),
            &pdf(&["The plumber comes on Thursday."]),
        ),
        &part(&attached("tool.bin"), b"\0\x01\xff"),
        "--b--\n",
    ];
    let home = Home::new();
    home.write("workspace/documents/a.eml", mail.concat());
    home.result("Read", "path: documents/a.eml")
        .has("# Café\n\nFrom: Ann ann@example.org\n\nIt costs £5.")
        .has("Its attachment tool.bin cannot be read");
    home.result("SearchDocuments", "query: plumber")
        .has("bill.pdf")
        .has("on Thursday");
}

#[test]
fn repeats_keep_their_own_zones_clock_and_their_exceptions() {
    let told = calendar(
        "BEGIN:VEVENT\nUID:1\nSUMMARY:Call\\, week\n ly\nDTSTART;TZID=America/New_York:20900304T090000\n\
         DURATION:PT30M\nRRULE:FREQ=WEEKLY;UNTIL=20900401T130000Z\n\
         EXDATE;TZID=America/New_York:20900311T090000\nEND:VEVENT\n\
         BEGIN:VEVENT\nUID:1\nSUMMARY:Moved\nRECURRENCE-ID:20900325T130000Z\n\
         DTSTART:20900324T093000Z\nSEQUENCE:1\nEND:VEVENT\n\
         BEGIN:VEVENT\nUID:1\nSUMMARY:Old\nRECURRENCE-ID:20900325T130000Z\nEND:VEVENT\n\
         BEGIN:VEVENT\nUID:2\nSUMMARY:Trip\nSTATUS:CANCELLED\nDTSTART;VALUE=DATE:20900501\n\
         DTEND;VALUE=DATE:20900504\nEND:VEVENT",
    );
    told.says(
        "Europe/Oslo\n\n\
         - Sat 2090-03-04 15:00 to 15:30: Call, weekly\n\
         - Sat 2090-03-18 14:00 to 14:30: Call, weekly\n\
         - Fri 2090-03-24 10:30: Moved\n\
         - Sat 2090-04-01 15:00 to 15:30: Call, weekly\n\
         - Mon 2090-05-01 to Wed 2090-05-03: CANCELLED: Trip$",
    );
}

#[test]
fn a_zone_that_only_the_file_describes_is_used_and_an_unknown_one_is_named() {
    let season = |kind, offset, month| {
        format!(
            "BEGIN:{kind}\nDTSTART:16010101T020000\nTZOFFSETTO:{offset}\n\
             RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH={month}\nEND:{kind}"
        )
    };
    let told = calendar(&format!(
        "BEGIN:VTIMEZONE\nTZID:GMT Standard Time\n{}\n{}\nEND:VTIMEZONE\n\
         BEGIN:VEVENT\nSUMMARY:Tea\nDTSTART;TZID=\"GMT Standard Time\":20900701T160000\nEND:VEVENT\n\
         BEGIN:VEVENT\nSUMMARY:Pill\nDTSTART;TZID=Moon:20900702T080000\nRRULE:FREQ=HOURLY\nEND:VEVENT",
        season("STANDARD", "+0000", 10),
        season("DAYLIGHT", "+0100", 3)
    ));
    told.has("2090-07-01 17:00: Tea")
        .has("zone Moon, which is not known");
    told.has("it repeats by FREQ=HOURLY").lacks("1601");
}

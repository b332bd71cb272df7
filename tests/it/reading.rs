//! The reader, as `Read` and attachments use it.

use encoding_rs::{EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use llamero::{Runtime, Settings};

use crate::support::{
    files::{docx, epub, gzip, pdf, searchable_scan, sheet, xlsx, zip},
    prelude::*,
};

/// What `Read` gives for each file.
fn read_all<const N: usize>(home: &Home, files: [(&str, Vec<u8>); N]) -> Vec<String> {
    let calls = files.map(|(name, bytes)| {
        home.write(&format!("workspace/{name}"), bytes);
        call("Read", json!({"path": name}))
    });
    home.turn(calls).results()
}

fn paragraph(text: &str) -> String {
    format!("<p><r><t>{text}</t></r></p>")
}

#[test]
fn documents_are_read_whatever_they_are_called() {
    let cell = |text| format!("<tc>{}</tc>", paragraph(text));
    let table = format!("<tbl><tr>{}{}</tr></tbl>", cell("Rent"), cell("900"));
    let results = read_all(
        &Home::new(),
        [
            ("lease", docx(&(paragraph("No pets.") + &table))),
            ("manual.txt", pdf(&["Open the valve.", "Close it again."])),
            (
                "novel.epub",
                epub(&[Some("It rained."), Some("It stopped.")]),
            ),
            ("letter.doc", br"{\rtf1\ansi Dear neighbour\par}".into()),
            ("export.xls", "item\tprice\n".into()),
            ("about.md", "A PDF starts with %PDF-1.4.".into()),
            ("old.log.gz", gzip(b"All quiet.")),
        ],
    );
    assert_eq!(
        results,
        [
            "No pets.\n\n| Rent | 900 |",
            "[Page 1]\n## Open the valve.\n[Page 2]\n## Close it again.",
            "It rained.\n\nIt stopped.",
            "Dear neighbour",
            "item\tprice\n",
            "A PDF starts with %PDF-1.4.",
            "All quiet.",
        ]
    );
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let whole = docx(&paragraph("No pets."));
    let locked = zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        (
            "META-INF/manifest.xml",
            "<manifest xmlns='urn:oasis:names:tc:opendocument:xmlns:manifest:1.0'>\
             <file-entry><encryption-data/></file-entry></manifest>",
        ),
    ]);
    let results = read_all(
        &Home::new(),
        [
            ("cut.docx", whole[..whole.len() / 2].into()),
            ("cut.pdf", b"%PDF-1.4\n\0\x9c".into()),
            ("locked.odt", locked),
            ("scan.pdf", pdf(&["", ""])),
            ("photos.zip", zip(&[("a.txt", "a")])),
            ("blank.docx", docx("")),
            ("deep.html", "<div>".repeat(100_000).into()),
            ("long.txt", vec![b'a'; 21 << 20]),
        ],
    );
    let causes = [
        "damaged",
        "damaged",
        "encrypted",
        "scanned",
        "binary",
        "no text",
        "nested",
        "20 MiB",
    ];
    for (result, cause) in results.iter().zip(causes) {
        result.has("cannot be read").has(cause);
    }
}

#[test]
fn what_is_left_out_is_said() {
    let layer = "The deposit is due on the first of the month, by transfer to the usual account.";
    let results = read_all(
        &Home::new(),
        [
            ("mixed.pdf", pdf(&["Typed.", "", "Typed again."])),
            ("torn.epub", epub(&[Some("It rained."), None])),
            ("scan.pdf", searchable_scan(layer)),
        ],
    );
    results[0].has("left out: page 2.").has("[Page 3]");
    results[1].has("damaged").has("It rained.");
    results[2].has(layer);
}

#[test]
fn nothing_at_the_edge_of_a_page_is_lost() {
    let footer = format!(
        "<ftr>{}{}</ftr>",
        paragraph("Pay to A &amp; B."),
        paragraph("Thanks.")
    );
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let body = format!(
        "<document xmlns='{namespace}'><body>{}</body></document>",
        paragraph("Hi.")
    );
    let text = "We cleaned the gutters.\n".repeat(5);
    let invoice = format!("{text}\n\n\nAmount due in euros:\n\n\n\n1450\n\n\n\n{text}");
    let contents = format!("Boiler {} 7\n", ". ".repeat(40)).repeat(20);
    let results = read_all(
        &Home::new(),
        [
            (
                "a.docx",
                zip(&[("word/document.xml", &body), ("word/footer1.xml", &footer)]),
            ),
            ("b.pdf", pdf(&[invoice])),
            ("c.pdf", pdf(&[contents])),
        ],
    );
    assert_eq!(results[0], "Hi.\n\nFooter: Pay to A & B. Thanks.");
    results[1].says(r"Amount due in euros:\s+1450");
    results[2].has("Boiler");
}

#[test]
fn a_heading_is_numbered_at_the_level_of_its_style() {
    let space = "xmlns:w='http://schemas.openxmlformats.org/wordprocessingml/2006/main'";
    let style = |level| {
        format!(
            "<w:style w:type='paragraph' w:styleId='H{level}'><w:pPr><w:numPr><w:ilvl \
             w:val='{level}'/><w:numId w:val='1'/></w:numPr><w:outlineLvl w:val='{level}'/>\
             </w:pPr></w:style>"
        )
    };
    let level = |level, form| {
        format!(
            "<w:lvl w:ilvl='{level}'><w:start w:val='1'/><w:numFmt w:val='decimal'/>\
             <w:lvlText w:val='{form}'/></w:lvl>"
        )
    };
    let headings = [(0, "Rent"), (1, "Due"), (1, "Fees"), (0, "Pets")].map(|(level, text)| {
        format!(
            "<w:p><w:pPr><w:pStyle w:val='H{level}'/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"
        )
    });
    let body = format!(
        "<w:document {space}><w:body>{}</w:body></w:document>",
        headings.concat()
    );
    let styles = format!("<w:styles {space}>{}{}</w:styles>", style(0), style(1));
    let numbering = format!(
        "<w:numbering {space}><w:abstractNum w:abstractNumId='1'>{}{}</w:abstractNum>\
         <w:num w:numId='1'><w:abstractNumId w:val='1'/></w:num></w:numbering>",
        level(0, "%1"),
        level(1, "%1.%2")
    );
    let file = zip(&[
        ("word/document.xml", &body),
        ("word/styles.xml", &styles),
        ("word/numbering.xml", &numbering),
    ]);
    let results = read_all(&Home::new(), [("lease.docx", file)]);
    results[0].says(r"(?s)1 Rent.*1\.1 Due.*1\.2 Fees.*# 2 Pets");
}

#[test]
fn a_sheet_gives_its_true_values() {
    let rows = "Stock 2026\nRoom,Item,Change,Share,Bought\n\
        Hall,Lamp,<c s='3'><v>-250</v></c>,<c s='2'><v>0.07</v></c>,<c s='1'><v>46082</v></c>\n\
        ,Rug,<c><f>C3*2</f></c>,0.30000000000000004,never";
    let stock = sheet(rows, "<mergeCells><mergeCell ref='A3:A4'/></mergeCells>");
    let stock = stock.replace("<row>", "<row hidden='1'>");
    let link =
        "<Relationships><Relationship Type='x/comments' Target='notes.xml'/></Relationships>";
    let notes = "<comments><comment ref='B4'><text><t>On loan</t></text></comment></comments>";
    let parts = [("xl/_rels/Stock.xml.rels", link), ("xl/notes.xml", notes)];
    let results = read_all(
        &Home::new(),
        [("a.xlsx", xlsx(&[("Stock", &stock)], &parts))],
    );
    results[0]
        .has("In Stock, C4: a formula was saved without its result")
        .has(
            "Stock 2026\n| Room | Item | Change | Share | Bought |\n\
         | Hall | Lamp | -250 | 7% | 2026-03-01 |\n\
         | Hall | Rug [Comment: On loan] | =C3*2 | 0.3 | never |",
        );
}

#[test]
fn every_part_of_a_long_pdf_names_its_page() {
    let home = Home::new();
    let pages: Vec<_> = (1..=60)
        .map(|n| format!("Rule {n} is here.\n").repeat(12))
        .collect();
    home.write("workspace/rules.pdf", pdf(&pages));
    let read = |more: &str| call("Read", format!("{{path: rules.pdf, {more}}}").as_str());
    let results = home.turn(["", "page: 41", "page: 61"].map(read)).results();
    results[0]
        .has("page 1 of 60")
        .has("offset")
        .lacks("Rule 41 ");
    results[1]
        .has("page 41 of 60")
        .has("Rule 41 ")
        .lacks("Rule 40 ");
    results[2].has("The last is 60");
}

#[test]
fn legacy_encodings_are_detected() {
    let sheets = [
        (GBK, "名称,数量,备注\n苹果,三箱,明天上午送到仓库\n"),
        (WINDOWS_1251, "Товар;Цена\nМолоко;80\nХлеб;45\n"),
        (SHIFT_JIS, "名前,住所\n佐藤太郎,東京都の北\n"),
        (EUC_KR, "이름,주소\n김철수,서울특별시\n"),
        (WINDOWS_1252, "Straße;Größe;Preis\nMüller;42;5 €\n"),
    ];
    let files = sheets.map(|(encoding, text)| (encoding.name(), encoding.encode(text).0.into()));
    assert_eq!(read_all(&Home::new(), files), sheets.map(|(_, text)| text));
}

#[test]
fn a_western_file_with_hardly_any_accents_is_not_misread() {
    let texts = ["Rent,£900\nGas,£45\n", "Meet me at the café"];
    let files = [0, 1].map(|n| {
        (
            ["a.csv", "b.txt"][n],
            WINDOWS_1252.encode(texts[n]).0.into(),
        )
    });
    assert_eq!(read_all(&Home::new(), files), texts);
}

#[test]
fn a_web_page_on_disk_is_read_as_words_or_as_source() {
    let home = Home::new();
    let source = "<html><script>x()</script><p>High at <b>noon</b>.</p>";
    home.write("workspace/tides.html", source);
    home.result("Read", "path: tides.html")
        .has("High at noon.")
        .lacks("x()")
        .has("markup true");
    assert_eq!(
        home.result("Read", "{path: tides.html, markup: true}"),
        source
    );
    home.set("tools: [Read, Edit]");
    assert_eq!(home.result("Read", "path: tides.html"), source);
}

#[test]
fn a_secret_in_a_document_is_masked_and_the_saved_file_still_opens() {
    let secret = "_made*up_key*[8f3a]_";
    let home = Home::new();
    home.set(json!({"model": {"api_key": secret}}));
    let line = format!("The key is {secret} today.");
    let bot = home.start();
    let post = owner("Look.")
        .file("a.docx", docx(&paragraph(&line)))
        .file("b.pdf", pdf(&[&line]));
    let news = bot.turn(post, []).news();
    assert_eq!(
        news.matches("The key is [secret] today.").count(),
        2,
        "{news}"
    );
    home.stored().lacks("8f3a]");

    let saved = home.files("data/files");
    let saved = saved.iter().find(|path| path.extension().unwrap() == "pdf");
    let again = bot.turn(owner("Again."), [call("Read", json!({"path": saved}))]);
    again.results().concat().has("today.");
}

#[test]
fn a_program_that_uses_the_library_reads_documents_too() {
    let home = Home::new();
    home.set(json!({"model": {"base_url": home.model.url()}}));
    home.write("workspace/manual.pdf", pdf(&["Open the valve."]));
    home.model.script(MAIN, [say("I see.")]);
    let settings = Settings::load(home.path("settings.yaml")).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let runtime = Runtime::start(settings).await.unwrap();
        runtime.ask("What does manual.pdf say?").await.unwrap();
        runtime.shutdown().await;
    });
    home.model.last(MAIN).text.has("Open the valve.");
}

#[cfg(target_os = "linux")]
#[test]
fn the_child_is_confined_before_it_reads_a_byte() {
    use std::process::{Command, Stdio};

    let mut child = Command::new(env!("CARGO_BIN_EXE_llamero"))
        .env("LLAMERO_READER_JOB", "\"Pdf\"")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let fact = |name| std::fs::read_to_string(format!("/proc/{}/{name}", child.id())).unwrap();
    until("the thread that reads", || {
        fact("status").contains("Threads:\t2")
    });
    fact("status").has("Seccomp:\t2").has("NoNewPrivs:\t1");
    fact("limits")
        .says(r"cpu time +30 ")
        .says(r"data size +1073741824 ");
    assert!(!child.wait().unwrap().success());
}

#[test]
fn what_the_readers_are_known_to_misread_comes_with_a_warning() {
    let nested = br"{\rtf1 Outer\par\intbl\itap2 Inner\nestcell}";
    let styled = br"{\rtf1 Plain {\b0\*\cs7 styled}}";
    let files = [("nested.rtf", nested.into()), ("styled.rtf", styled.into())];
    let results = read_all(&Home::new(), files);
    results[0].has("tables within tables");
    results[1].has("may be missing").has("Plain");
}

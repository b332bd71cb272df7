//! `runtime.ocr` with a model, and large photos. `real.rs` has tesseract.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::check::until_some;
use crate::support::{
    files::{pdf, png, printed},
    prelude::*,
};

fn read_by(home: &Home, model: &str) {
    home.set(json!({"runtime": {"ocr": model}}));
    home.model.habit(UNNAMED, |_| say("One cat may be kept."));
}

#[test]
fn a_model_reads_only_the_scanned_pages_and_only_once() {
    let home = Home::new();
    read_by(&home, VISION);
    home.write("workspace/lease.pdf", pdf(&["The rent is 900.", ""]));
    for _ in 0..2 {
        home.result("Read", "path: lease.pdf")
            .says(r"Recognised .*: page 2\.")
            .says(r"(?s)900.*\[Page 2\]\nOne cat");
    }
    let asked = home.model.of(UNNAMED);
    assert_eq!(asked.len(), 1);
    assert_eq!((asked[0].model(), asked[0].images().len()), (VISION, 1));
}

#[test]
fn search_tells_of_a_page_that_was_not_read_and_finds_it_once_there_is_ocr() {
    let home = Home::new();
    home.write(
        "workspace/documents/lease.pdf",
        pdf(&["The rent is 900.", ""]),
    );
    for query in ["query: rent", "query: cat"] {
        let told = home.result("SearchDocuments", query);
        assert_eq!(told.matches("left out: page 2").count(), 1, "{told}");
    }
    read_by(&home, VISION);
    let search = || Some(home.result("SearchDocuments", "query: cat"));
    let indexed = || search().filter(|told| !told.contains("still being indexed"));
    until_some("the index", indexed)
        .has("One cat")
        .has("Recognised");
    home.result("SearchDocuments", "query: dog")
        .lacks("lease.pdf");
}

#[test]
fn a_model_that_cannot_see_is_not_let_make_a_text_up() {
    let home = Home::new();
    read_by(&home, TINY);
    home.write("workspace/lease.pdf", pdf(&[""]));
    home.result("Read", "path: lease.pdf")
        .has("cannot see")
        .has("runtime.ocr");
}

#[test]
fn the_words_of_an_attached_photo_reach_a_model_that_cannot_see() {
    let home = Home::new();
    read_by(&home, VISION);
    let post = owner("Look.").file("note.png", png(&printed(&[])));
    home.start()
        .turn(post, [])
        .news()
        .has("Recognised")
        .has("One cat");
}

#[test]
fn a_large_photo_is_shown_smaller_and_saved_as_it_is() {
    let home = Home::new();
    home.set(json!({"model": {"name": VISION}}));
    let photo = png(&image::RgbImage::new(4096, 64));
    let request = home
        .start()
        .turn(owner("Look.").file("wide.png", photo.clone()), []);
    let shown = BASE64_STANDARD.decode(request.images()[0]).unwrap();
    assert_eq!(image::load_from_memory(&shown).unwrap().width(), 2048);
    let saved = home.files("data/files");
    assert!(
        saved
            .iter()
            .any(|path| std::fs::read(path).unwrap() == photo)
    );
}

#[test]
fn asking_for_tesseract_where_there_is_none_is_a_warning() {
    let home = Home::new();
    home.set("runtime: {ocr: tesseract}")
        .env("PATH", "/nowhere");
    home.cli(&["check", "--strict"])
        .all()
        .has("tesseract is not on the PATH");
}

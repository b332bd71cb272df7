//! Takes menus and cookie notices out of a page. It looks for what is surely clutter rather than
//! for the one best part, which would lose a short notice, or the answers to a question.

use std::sync::LazyLock;

use dom_query::{Document, NodeRef};
use regex::Regex;

/// With this much text in a `main` or `article`, a page's frame is not what anyone came for.
const ARTICLE_BYTES: usize = 500;

static COOKIE_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"onetrust|cookiebot|didomi|usercentrics|(cookies?|consent|gdpr)[-_ ]?",
        r"(notice|notif|banner|bar\b|consent|law|popup|modal|dialog|message|warning|wall|overlay)",
    );
    Regex::new(pattern).expect("valid")
});
/// A restaurant has a menu too, so these count only where most of the text is links.
static MENU: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"nav|menu|sidebar|breadcrumb|footer|dropdown|social|share|related|\btoc\b";
    Regex::new(pattern).expect("valid")
});

/// What an element holds, at any depth.
#[derive(Clone, Copy, Default)]
struct Contents {
    text_bytes: usize,
    link_bytes: usize,
    /// It is or holds a `main`, an `article` or an `h1`.
    has_landmark: bool,
}

/// One walk through a page, in reading order.
#[derive(Default)]
struct Survey<'a> {
    clutter: Vec<NodeRef<'a>>,
    /// Headers, footers and asides outside the content.
    frame: Vec<NodeRef<'a>>,
    /// The page has an `h1`, and the walk has not reached it.
    is_above_title: bool,
    has_article: bool,
}

/// A page that is nothing but clutter keeps it.
pub fn remove(page: &Document) {
    let mut survey = Survey {
        is_above_title: page.select_single("h1").exists(),
        ..Survey::default()
    };
    if survey.visit(&page.root(), false).text_bytes == 0 {
        return;
    }
    if survey.has_article {
        survey.clutter.append(&mut survey.frame);
    }
    for element in survey.clutter {
        element.remove_from_parent();
    }
}

impl<'a> Survey<'a> {
    /// What is left of the node without its clutter.
    fn visit(&mut self, node: &NodeRef<'a>, is_in_content: bool) -> Contents {
        if node.is_text() {
            return Contents {
                text_bytes: node.text().trim().len(),
                ..Contents::default()
            };
        }
        let name = node.node_name().unwrap_or_default();
        let role = node.attr("role").unwrap_or_default();
        let is_content = matches!(&*name, "main" | "article") || &*role == "main";
        let is_title = &*name == "h1";
        self.is_above_title &= !is_title;

        let mut contents = Contents {
            has_landmark: is_content || is_title,
            ..Contents::default()
        };
        for child in node.children_it(false) {
            let of_child = self.visit(&child, is_in_content || is_content);
            contents.text_bytes += of_child.text_bytes;
            contents.link_bytes += of_child.link_bytes;
            contents.has_landmark |= of_child.has_landmark;
        }
        if &*name == "a" && node.has_attr("href") {
            contents.link_bytes = contents.text_bytes;
        }
        self.has_article |= is_content && contents.text_bytes >= ARTICLE_BYTES;

        if contents.has_landmark || contents.text_bytes == 0 || matches!(&*name, "html" | "body") {
            return contents;
        }
        if self.is_clutter(node, &name, &role, contents) {
            self.clutter.push(*node);
            return Contents::default();
        }
        if is_frame(&name) && !is_in_content {
            self.frame.push(*node);
        }
        contents
    }

    fn is_clutter(&self, element: &NodeRef, name: &str, role: &str, contents: Contents) -> bool {
        let labels = ["id", "class", "aria-label"].map(|key| element.attr(key).unwrap_or_default());
        let labels = format!("{} {} {}", labels[0], labels[1], labels[2]).to_lowercase();
        if name == "nav" || role == "navigation" || COOKIE_NOTICE.is_match(&labels) {
            return true;
        }
        let is_mostly_links = contents.link_bytes * 2 > contents.text_bytes;
        let is_container =
            is_frame(name) || matches!(name, "div" | "ul" | "ol" | "section" | "table");
        let is_placed_as_menu = self.is_above_title || is_frame(name) || MENU.is_match(&labels);
        is_mostly_links && is_container && is_placed_as_menu
    }
}

fn is_frame(name: &str) -> bool {
    matches!(name, "header" | "footer" | "aside")
}

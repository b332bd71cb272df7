//! A small web site.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};

use super::server::Server;

enum Page {
    Content(&'static str, Vec<u8>),
    Redirect(String),
    Endless,
}

#[derive(Default)]
struct Pages {
    by_path: HashMap<String, Page>,
    hits: Vec<String>,
}

pub struct Site {
    pages: Arc<Mutex<Pages>>,
    server: Server,
}

impl Site {
    pub fn new() -> Self {
        let pages = Arc::default();
        Self {
            server: Server::new(Router::new().fallback(serve).with_state(Arc::clone(&pages))),
            pages,
        }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn port(&self) -> u16 {
        self.server.address.port()
    }

    /// Adds a page and returns its URL.
    pub fn page(&self, path: &str, content_type: &'static str, body: impl Into<Vec<u8>>) -> String {
        self.add(path, Page::Content(content_type, body.into()))
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.add(path, Page::Redirect(to.into()))
    }

    /// A page that goes on for as long as it is read.
    pub fn endless(&self, path: &str) -> String {
        self.add(path, Page::Endless)
    }

    /// The path and query of every request so far.
    pub fn hits(&self) -> Vec<String> {
        self.pages.lock().unwrap().hits.clone()
    }

    fn add(&self, path: &str, page: Page) -> String {
        self.pages.lock().unwrap().by_path.insert(path.into(), page);
        self.url() + path
    }
}

async fn serve(State(pages): State<Arc<Mutex<Pages>>>, uri: Uri) -> Response {
    let mut pages = pages.lock().unwrap();
    pages.hits.push(uri.to_string());
    match pages.by_path.get(uri.path()) {
        Some(Page::Content(kind, body)) => {
            ([(header::CONTENT_TYPE, *kind)], body.clone()).into_response()
        }
        Some(Page::Redirect(to)) => Redirect::temporary(to).into_response(),
        Some(Page::Endless) => {
            let chunk = Ok::<_, Infallible>(Bytes::from(super::check::prose(65_536)));
            let body = Body::from_stream(futures_util::stream::repeat(chunk));
            ([(header::CONTENT_TYPE, "text/plain")], body).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

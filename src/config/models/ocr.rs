//! `runtime.ocr`.

use std::path::PathBuf;

use super::{Model, catalog::Catalog};
use crate::{
    config::{file::RuntimeFile, problem::KeyLocation, syntax::env::Env},
    util::files,
};

const TESSERACT: &str = "tesseract";

/// What reads the words in scans and photos.
#[derive(Clone, Debug)]
pub enum Ocr {
    /// The program at this path.
    Tesseract(PathBuf),
    Model(Box<Model>),
}

impl Ocr {
    /// None if it is off, or tesseract is not installed.
    pub(in crate::config) fn resolve(
        runtime: &RuntimeFile,
        models: &Catalog,
        at: &KeyLocation,
        env: &Env,
    ) -> Option<Self> {
        let at = at.key("ocr");
        let name = at.ok(env.expand(runtime.ocr.as_deref().unwrap_or_default()))?;
        match name.trim() {
            "off" | "none" => None,
            "" => installed_tesseract(),
            TESSERACT => installed_tesseract().or_else(|| {
                at.warn("tesseract is not on the PATH, so scans are not read. Install it, as with `apt install tesseract-ocr`.");
                None
            }),
            model => Some(Self::Model(Box::new(models.named(model)))),
        }
    }

    pub fn name(&self) -> &str {
        self.model().map_or(TESSERACT, |model| &model.name)
    }

    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Tesseract(_) => None,
            Self::Model(model) => Some(model),
        }
    }
}

fn installed_tesseract() -> Option<Ocr> {
    let folders = std::env::var_os("PATH")?;
    let mut programs = std::env::split_paths(&folders).map(|folder| folder.join(TESSERACT));
    let program = programs.find(|program| program.is_absolute() && program.is_file())?;
    Some(Ocr::Tesseract(files::real_path(&program)))
}

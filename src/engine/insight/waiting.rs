//! The calls and questions that wait for somebody's word.

use crate::{
    config::Config,
    domain::{approval::Question, asking::OpenQuestion, ids::TurnId},
    store::{self, Db, Pending},
};

/// Of each kind. The others follow as these are settled.
const MAX_SHOWN: u8 = 10;

/// What waits, oldest first.
pub struct Waiting {
    pub approvals: Vec<Pending<Question>>,
    pub questions: Vec<Pending<OpenQuestion>>,
}

impl Waiting {
    /// In one turn, or in all.
    pub(super) fn read(db: &Db, config: &Config, turn: Option<TurnId>) -> store::Result<Self> {
        let mask = |text: &mut String| *text = config.secrets.mask(text);
        let mut approvals = db.pending_approvals(turn, MAX_SHOWN)?;
        for Pending { question, .. } in &mut approvals {
            config.secrets.mask_json(&mut question.call.arguments);
            question.target.iter_mut().for_each(mask);
            question.wording.iter_mut().for_each(mask);
        }
        let mut questions = db.pending_questions(turn, MAX_SHOWN)?;
        for Pending { question, .. } in &mut questions {
            mask(&mut question.text);
            question.options.iter_mut().for_each(mask);
        }
        Ok(Self {
            approvals,
            questions,
        })
    }
}

//! The journal: what each run has done, step by step. A run's next move follows from it alone.

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    identity::Scope,
    ids::{ConversationId, RunId, StepId, TurnId},
    step::{Entry, Step},
};

impl Db<'_> {
    /// With a conversation, the step also becomes part of that conversation's history.
    pub fn append(
        &self,
        run: RunId,
        conversation: Option<ConversationId>,
        step: &Step,
    ) -> Result<StepId> {
        // A summary may be finished after its turn was undone, and must not bring that turn back.
        let sql = "
            INSERT INTO steps (run, conversation, body)
            SELECT ?1, iif(state = 'undone', NULL, ?2), ?3
            FROM runs JOIN turns ON turns.id = turn
            WHERE runs.id = ?1
            RETURNING id";
        let conversation = conversation.filter(|_| !matches!(step, Step::Briefing { .. }));
        self.value(sql, (run, conversation, Json(step)))
    }

    /// The run's own steps, after whatever of the conversation its latest summary does not cover.
    /// A run sees the conversation as it was when it began, whoever has gone ahead of it since.
    pub fn journal(&self, run: RunId, conversation: Option<ConversationId>) -> Result<Vec<Entry>> {
        let sql = "
            WITH began (id) AS (SELECT coalesce(min(id), 1 << 62) FROM steps WHERE run = ?1)
            SELECT id, run, body FROM steps
            WHERE conversation = ?2 AND run != ?1 AND id < (SELECT id FROM began) AND id > coalesce((
                SELECT body ->> 'through' FROM steps
                WHERE conversation = ?2 AND kind = 'summary'
                    AND (run = ?1 OR id < (SELECT id FROM began))
                ORDER BY id DESC LIMIT 1
            ), 0)
            UNION ALL
            SELECT id, run, body FROM steps WHERE run = ?1
            ORDER BY id";
        self.rows(sql, (run, conversation), |row| {
            Ok(Entry {
                id: row.get(0)?,
                run: row.get(1)?,
                step: json(row, 2)?,
            })
        })
    }

    /// The run's own steps.
    pub fn steps_of(&self, run: RunId) -> Result<Vec<Step>> {
        let sql = "SELECT body FROM steps WHERE run = ? ORDER BY id";
        self.rows(sql, [run], |row| json(row, 0))
    }

    /// The steps of the run and of every run below it, in the order that they happened.
    pub fn steps_from_run_down(&self, run: RunId) -> Result<Vec<Step>> {
        let sql = "
            WITH RECURSIVE below (id) AS (
                SELECT ?
                UNION
                SELECT runs.id FROM runs JOIN below ON parent = below.id
            )
            SELECT body FROM steps WHERE run IN below ORDER BY id";
        self.rows(sql, [run], |row| json(row, 0))
    }

    /// The steps of the conversation's latest turns that still stand, apart from those of this run
    /// and the runs below it.
    pub fn steps_beside(
        &self,
        run: RunId,
        conversation: ConversationId,
        turns: u32,
    ) -> Result<Vec<Step>> {
        let sql = "
            WITH RECURSIVE below (id) AS (
                SELECT ?1
                UNION
                SELECT runs.id FROM runs JOIN below ON parent = below.id
            )
            SELECT body FROM steps
            WHERE run IN (
                SELECT id FROM runs WHERE id NOT IN below AND turn IN (
                    SELECT id FROM turns WHERE conversation = ?2 AND state IN ('running', 'ended')
                    ORDER BY id DESC LIMIT ?3
                )
            )
            ORDER BY id";
        self.rows(sql, (run, conversation, turns), |row| json(row, 0))
    }

    /// Takes notes out of the history of a scope, or of all, unless they are `current`. The next
    /// turn reads them afresh.
    pub fn drop_notes(&self, scope: Option<Scope>, current: &[String]) -> Result<()> {
        let sql = "
            DELETE FROM steps
            WHERE kind = 'notes'
                AND conversation IN (SELECT id FROM conversations WHERE ?1 IS NULL OR scope = ?1)
                AND EXISTS (
                    SELECT 1 FROM json_each(body, '$.lines')
                    WHERE value NOT IN (SELECT value FROM json_each(?2))
                )";
        self.execute(sql, (scope.map(Scope::key), Json(current)))
    }

    /// Takes the summaries that cover any of the turn out of the history. The steps that they stood
    /// for come back, and are summarised anew.
    pub(super) fn drop_summaries_of(
        &self,
        turn: TurnId,
        conversation: ConversationId,
    ) -> Result<()> {
        let sql = "
            UPDATE steps SET conversation = NULL
            WHERE conversation = ?2 AND kind = 'summary' AND body ->> 'through' >= (
                SELECT min(id) FROM steps
                WHERE run IN (SELECT id FROM runs WHERE turn = ?1) AND conversation IS NOT NULL
            )";
        self.execute(sql, (turn, conversation))
    }

    /// Takes the images out of a conversation's history. Returns whether it had any.
    pub fn drop_images(&self, conversation: ConversationId) -> Result<bool> {
        let sql = "
            UPDATE steps SET body = json_set(body, '$.images', json_array())
            WHERE conversation = ? AND json_array_length(body, '$.images') > 0";
        Ok(self.execute_counting(sql, [conversation])? > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        domain::{
            identity::{Person, Place},
            request::{Mode, Request},
        },
        store::{NewRun, Store},
    };

    /// Returns the history that a later run would see.
    fn summarise_after_undo(db: &Db) -> Result<Vec<Entry>> {
        let owner = Person::local("owner");
        let request = Request::new(owner, Place::terminal(), Mode::Talk, "Hello".to_owned());
        let conversation = db.conversation(&request.place)?;
        let turn = db.enqueue(conversation, &request)?;
        let run = db.begin_run(&NewRun {
            turn,
            caller: None,
            agent: "a".into(),
            model: "m".into(),
        })?;
        let input = Step::Input {
            heading: String::new(),
            text: request.text,
            images: vec![],
        };
        let through = db.append(run.id, Some(conversation), &input)?;
        db.end_turn(turn, None)?;

        let ended = db.last_turn(conversation)?.unwrap();
        db.undo(&ended)?;

        let summary = Step::Summary {
            text: "They said hello.".to_owned(),
            through,
        };
        db.append(run.id, Some(conversation), &summary)?;
        db.journal(RunId(0), Some(conversation))
    }

    #[tokio::test]
    async fn a_summary_that_ends_after_an_undo_stays_out_of_the_conversation() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).await.unwrap();
        let history = store.write(summarise_after_undo).await.unwrap();
        assert_eq!(history, []);
    }
}

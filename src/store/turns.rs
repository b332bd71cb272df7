//! Requests, from the moment that they are accepted.

use jiff::Timestamp;
use rusqlite::Row;

use super::{
    Change, Db, Result,
    sql::{Json, Time, json},
};
use crate::domain::{
    identity::{Address, PersonId},
    ids::{ConversationId, MessageId, TurnId},
    request::{Mode, Request, Turn},
};

pub(super) const SELECT_TURNS: &str =
    "SELECT id, conversation, request, state != 'queued', attempts FROM turns";

pub(super) fn read_turn(row: &Row) -> Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        conversation: row.get(1)?,
        request: json(row, 2)?,
        begun: row.get(3)?,
        attempts: row.get(4)?,
    })
}

impl Db<'_> {
    /// Queues a turn for the request.
    pub fn enqueue(&self, conversation: ConversationId, request: &Request) -> Result<TurnId> {
        let address = request.place.address;
        self.announce(Change::Work(address));
        // A background run only replies to its parent's message.
        let own_message = request.message.filter(|_| request.chain.is_empty());
        let sql = "
            INSERT INTO turns
                (conversation, address, request, user, mode, state, shared, created, message)
            VALUES (?, ?, ?, ?, ?, 'queued', ?, ?, ?)
            RETURNING id";
        let params = (
            conversation,
            Json(address),
            Json(request),
            request.person.id,
            Json(request.mode),
            request.shared,
            Time(request.at),
            own_message,
        );
        self.value(sql, params)
    }

    /// The turns that have not ended, in the order to take them.
    pub fn open_turns(&self, address: Address) -> Result<Vec<Turn>> {
        let sql = format!(
            "{SELECT_TURNS}
            WHERE address = ? AND state IN ('queued', 'running')
            ORDER BY state = 'queued', created, id"
        );
        self.rows(&sql, [Json(address)], read_turn)
    }

    /// Like [`Self::open_turns`], with only the oldest of the jobs, which come last.
    pub fn open_turns_with_jobs(&self, address: Address, max_jobs: u32) -> Result<Vec<Turn>> {
        let open = format!(
            "{SELECT_TURNS} INDEXED BY turns_open_by_kind
            WHERE address = ? AND state IN ('queued', 'running')"
        );
        let sql = format!("{open} AND is_job = 0 ORDER BY state = 'queued', created, id");
        let mut turns = self.rows(&sql, [Json(address)], read_turn)?;
        let sql = format!("{open} AND is_job = 1 ORDER BY id LIMIT ?");
        turns.extend(self.rows(&sql, (Json(address), max_jobs), read_turn)?);
        Ok(turns)
    }

    /// The turn as it stands now, unless it has ended.
    pub fn open_turn(&self, turn: TurnId) -> Result<Option<Turn>> {
        let sql = format!("{SELECT_TURNS} WHERE id = ? AND state IN ('queued', 'running')");
        self.optional_row(&sql, [turn], read_turn)
    }

    /// Who asked for the turn.
    pub fn requester(&self, turn: TurnId) -> Result<PersonId> {
        self.value("SELECT user FROM turns WHERE id = ?", [turn])
    }

    /// The addresses that have open turns.
    pub fn busy_addresses(&self) -> Result<Vec<Address>> {
        let sql = "SELECT DISTINCT address FROM turns WHERE state IN ('queued', 'running')";
        self.rows(sql, [], |row| json(row, 0))
    }

    /// Alerts and jobs do not count, since they must not crowd people out.
    pub fn count_open(&self, address: Address) -> Result<usize> {
        let sql = "
            SELECT count(*) FROM turns INDEXED BY turns_open_by_kind
            WHERE address = ? AND state IN ('queued', 'running') AND is_job = 0 AND user != ?";
        self.count(sql, (Json(address), PersonId::Alert))
    }

    /// Like [`Self::count_open`], for every address.
    pub fn count_all_open(&self) -> Result<usize> {
        let sql = "
            SELECT count(*) FROM turns INDEXED BY turns_open_by_kind
            WHERE state IN ('queued', 'running') AND is_job = 0 AND user != ?";
        self.count(sql, [PersonId::Alert])
    }

    /// Merged and background turns do not count. A schedule that was fired by hand does.
    pub fn count_turns_since(&self, user: PersonId, since: Timestamp) -> Result<usize> {
        let sql = "
            SELECT count(*) + (SELECT count(*) FROM firings_by_hand WHERE user = ?1 AND at > ?2)
            FROM turns
            WHERE user = ?1 AND created > ?2 AND state != 'merged' AND mode != ?3";
        self.count(sql, (user, Time(since), Json(Mode::Background)))
    }

    /// Marks the turn as under way, with its request as it now stands.
    pub fn take_up(&self, turn: &Turn) -> Result<()> {
        let sql = "
            UPDATE turns SET state = 'running', attempts = attempts + 1, request = ? WHERE id = ?";
        self.execute(sql, (Json(&turn.request), turn.id))
    }

    /// Makes waiting turns part of this one, whose request has taken in theirs.
    pub fn merge(&self, turn: &Turn, later: &[TurnId]) -> Result<()> {
        for id in later {
            let sql = "UPDATE turns SET state = 'merged', shared = 0, part_of = ? WHERE id = ?";
            self.execute(sql, (turn.id, id))?;
        }
        let sql = "
            UPDATE turns
            SET own_request = coalesce(own_request, request), request = ?, shared = shared OR ?
            WHERE id = ?";
        self.execute(sql, (Json(&turn.request), turn.request.shared, turn.id))
    }

    /// Drops a person's turns that have not begun. Returns whether there were any.
    pub fn withdraw(&self, address: Address, user: PersonId) -> Result<bool> {
        let sql = "
            UPDATE turns SET state = 'undone', shared = 0
            WHERE address = ? AND user = ? AND state = 'queued'
                AND NOT EXISTS (SELECT 1 FROM runs WHERE turn = turns.id)";
        Ok(self.execute_counting(sql, (Json(address), user))? > 0)
    }

    /// Takes back the attempt that `take_up` counted, since an orderly stop is no crash.
    pub fn put_down(&self, turn: TurnId) -> Result<()> {
        let sql = "UPDATE turns SET attempts = max(attempts - 1, 0) WHERE id = ?";
        self.execute(sql, [turn])
    }

    /// Returns false if it had already ended. `news` is for the conversation's next turn.
    pub fn end_turn(&self, turn: TurnId, news: Option<&str>) -> Result<bool> {
        let sql = "
            UPDATE turns SET state = 'ended', news = ?
            WHERE id = ? AND state IN ('queued', 'running')";
        Ok(self.execute_counting(sql, (news, turn))? > 0)
    }

    /// What the conversation has yet to hear of the turns that ran beside it.
    pub fn news(&self, conversation: ConversationId) -> Result<Vec<(TurnId, String)>> {
        let sql = "
            SELECT id, news FROM turns
            WHERE conversation = ? AND news IS NOT NULL AND told_in IS NULL
            ORDER BY id";
        self.rows(sql, [conversation], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Records that one turn's news has been heard in another.
    pub fn mark_told(&self, told: TurnId, heard_in: TurnId) -> Result<()> {
        let sql = "UPDATE turns SET told_in = ? WHERE id = ?";
        self.execute(sql, (heard_in, told))
    }

    /// The latest turn that a person asked for and that still stands.
    pub fn last_turn(&self, conversation: ConversationId) -> Result<Option<Turn>> {
        Ok(self.last_turns(conversation, 1)?.pop())
    }

    /// Like [`Self::last_turn`], for several. The newest comes first.
    pub fn last_turns(&self, conversation: ConversationId, most: u32) -> Result<Vec<Turn>> {
        let sql = format!(
            "{SELECT_TURNS}
            WHERE conversation = ? AND state = 'ended' AND mode != ?
            ORDER BY id DESC LIMIT ?"
        );
        self.rows(
            &sql,
            (conversation, Json(Mode::Background), most),
            read_turn,
        )
    }

    /// The turn, if it is the [`Self::last_turn`] of its address's current conversation.
    pub fn turn_if_last(&self, turn: TurnId) -> Result<Option<Turn>> {
        let sql = "
            SELECT conversations.id FROM turns JOIN conversations USING (address)
            WHERE turns.id = ? ORDER BY conversations.id DESC LIMIT 1";
        let Some(current) = self.optional_value(sql, [turn])? else {
            return Ok(None);
        };
        Ok(self.last_turn(current)?.filter(|last| last.id == turn))
    }

    /// The newest turn in this one's conversation.
    pub fn newest_turn_beside(&self, turn: TurnId) -> Result<Option<TurnId>> {
        let sql = "
            SELECT max(id) FROM turns
            WHERE conversation = (SELECT conversation FROM turns WHERE id = ?)";
        self.value(sql, [turn])
    }

    /// The requests of the conversation's latest turns that still stand.
    pub fn latest_requests(&self, conversation: ConversationId, most: u32) -> Result<Vec<Request>> {
        let sql = "
            SELECT request FROM turns WHERE conversation = ? AND state IN ('running', 'ended')
            ORDER BY id DESC LIMIT ?";
        self.rows(sql, (conversation, most), |row| json(row, 0))
    }

    /// Takes the turn out of the conversation and out of recall. Its record stays.
    pub fn undo(&self, turn: &Turn) -> Result<()> {
        // A summary that is being written may cover the turn, and new work makes it give way.
        self.announce(Change::Work(turn.request.place.address));
        self.take_back_news(turn)?;
        self.drop_summaries_of(turn.id, turn.conversation)?;

        let sql = "UPDATE turns SET state = 'undone', shared = 0, news = NULL WHERE id = ?";
        self.execute(sql, [turn.id])?;

        // The news that it heard must be told again.
        let sql = "UPDATE turns SET told_in = NULL WHERE conversation = ? AND told_in = ?";
        self.execute(sql, (turn.conversation, turn.id))?;

        let sql = "
            UPDATE steps SET conversation = NULL
            WHERE run IN (SELECT id FROM runs WHERE turn = ?)";
        self.execute(sql, [turn.id])?;

        self.forget(turn.id)
    }

    /// Takes what was told of the turn out of the one that heard it.
    fn take_back_news(&self, turn: &Turn) -> Result<()> {
        let sql = "
            SELECT told_in, news FROM turns
            WHERE id = ? AND told_in IS NOT NULL AND news IS NOT NULL";
        let told = self.optional_row(sql, [turn.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let Some((heard_in, news)): Option<(TurnId, String)> = told else {
            return Ok(());
        };
        let sql = "
            UPDATE steps SET body = json_set(body, '$.text', replace(body ->> 'text', ?, ''))
            WHERE kind IN ('input', 'earlier') AND run IN (SELECT id FROM runs WHERE turn = ?)";
        self.execute(sql, (news, heard_in))?;
        self.drop_summaries_of(heard_in, turn.conversation)
    }

    /// Records that the turn has seen the words of someone who is not an owner.
    pub fn mark_shared(&self, turn: TurnId) -> Result<()> {
        self.execute("UPDATE turns SET shared = 1 WHERE id = ?", [turn])
    }

    /// Records that nothing of what the turn saw has reached its conversation.
    pub fn mark_unshared(&self, turn: TurnId) -> Result<()> {
        self.execute("UPDATE turns SET shared = 0 WHERE id = ?", [turn])
    }

    /// Whether the words of someone who is not an owner are within this turn's sight.
    pub fn is_shared(&self, turn: &Turn) -> Result<bool> {
        let sees_history = turn.request.mode == Mode::Talk;
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM turns
                WHERE conversation = ? AND shared AND (id = ? OR (? AND state = 'ended'))
            )";
        self.value(sql, (turn.conversation, turn.id, sees_history))
    }

    /// Returns false if the message was already dealt with.
    pub fn mark_seen(&self, message: MessageId) -> Result<bool> {
        if self.was_seen(message)? {
            return Ok(false);
        }
        self.note_progress();
        self.execute("INSERT INTO seen VALUES (?)", [message])?;
        Ok(true)
    }

    pub fn was_seen(&self, message: MessageId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM seen WHERE message = ?)";
        Ok(Some(message) <= self.seen_up_to()? || self.value(sql, [message])?)
    }

    pub fn forget_seen_before(&self, message: MessageId) -> Result<()> {
        self.execute("DELETE FROM seen WHERE message < ?", [message])
    }
}

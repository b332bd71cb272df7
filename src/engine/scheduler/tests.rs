//! The clock is an argument, so these tests set it.

use async_trait::async_trait;

use super::*;
use crate::{
    domain::{
        identity::{Address, Person, PersonId, Place, Rank},
        ids::{ChannelId, UserId},
        outbox::OutboxItem,
        platform::ChannelMessage,
        request::Request,
    },
    store::Db,
};

const HERE: Address = Address::Channel(ChannelId(7));

/// A Discord in which everyone has this rank.
struct Everyone(Option<Rank>);

#[async_trait]
impl Platform for Everyone {
    async fn history(
        &self,
        _: &Place,
        _: Timestamp,
        _: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError> {
        Ok(Vec::new())
    }

    async fn rank(&self, _: UserId, _: &Place) -> Result<Option<Rank>, PlatformError> {
        Ok(self.0)
    }

    async fn place_of_channel(&self, _: ChannelId) -> Result<Place, PlatformError> {
        Ok(Place::at(HERE))
    }

    async fn place_of_dm(&self, _: UserId) -> Result<Place, PlatformError> {
        Ok(Place::at(HERE))
    }
}

struct Home(tempfile::TempDir);

impl Home {
    fn with_job(cron: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(
            home.path().join("settings.yaml"),
            "model: {name: m}\nruntime: {timezone: Europe/Oslo}",
        )
        .unwrap();
        std::fs::create_dir(home.path().join("schedules")).unwrap();
        std::fs::write(
            home.path().join("schedules/job.md"),
            format!("---\nschedule: {cron}\nchannel_id: 7\n---\nGo."),
        )
        .unwrap();
        Self(home)
    }

    async fn start(&self, now: &str) -> (Store, Arc<Config>) {
        let config = Arc::new(Config::load(&self.0.path().join("settings.yaml"), vec![]).unwrap());
        let store = Store::open(&config.data_dir).await.unwrap();
        sync_files(&store, config.clone(), now.parse().unwrap())
            .await
            .unwrap();
        (store, config)
    }

    /// Starts a bot at `from`, looks every five minutes for some hours, and returns when jobs
    /// began.
    async fn firings(&self, from: &str, hours: u64) -> Vec<String> {
        let (store, config) = self.start(from).await;
        let from: Timestamp = from.parse().unwrap();
        let mut fired = Vec::new();
        for step in 0..=hours * 12 {
            let now = from + Duration::from_mins(5 * step);
            fire_due(&store, &config, &Everyone(None), now)
                .await
                .unwrap();
            for _ in take_jobs(&store).await {
                fired.push(now.to_string());
            }
        }
        fired
    }
}

async fn take_jobs(store: &Store) -> Vec<Request> {
    let take = |db: &Db| {
        let mut jobs = Vec::new();
        for turn in db.open_turns(HERE)? {
            db.end_turn(turn.id, None)?;
            jobs.push(turn.request);
        }
        Ok(jobs)
    };
    store.write(take).await.unwrap()
}

#[tokio::test]
async fn a_time_that_the_clocks_skip_fires_once() {
    let fired = Home::with_job("30 2 * * *")
        .firings("2027-03-27T22:00Z", 28)
        .await;
    assert_eq!(fired, ["2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"]);
}

#[tokio::test]
async fn a_time_that_the_clocks_repeat_fires_once() {
    let fired = Home::with_job("30 2 * * *")
        .firings("2027-10-30T22:00Z", 28)
        .await;
    assert_eq!(fired, ["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]);
}

#[tokio::test]
async fn a_firing_missed_while_down_runs_once_if_it_is_recent() {
    let home = Home::with_job("0 7 * * *");
    assert_eq!(home.firings("2027-01-01T05:00Z", 0).await, [""; 0]);
    assert_eq!(
        home.firings("2027-01-01T07:30Z", 1).await,
        ["2027-01-01T07:30:00Z"]
    );
    assert_eq!(
        home.firings("2027-01-01T07:45Z", 1).await,
        [""; 0],
        "a second restart"
    );
    assert_eq!(
        home.firings("2027-01-02T08:30Z", 1).await,
        [""; 0],
        "over two hours late"
    );
    assert_eq!(
        home.firings("2027-01-09T06:30Z", 1).await,
        ["2027-01-09T06:30:00Z"],
        "down for a week"
    );
}

async fn fire_chat_schedule(job: bool, rank_now: Option<Rank>, now: &str) -> Store {
    let home = Home::with_job("0 0 1 7 *");
    let (store, config) = home.start("2027-01-01T00:00Z").await;
    let person = Person {
        id: PersonId::Discord(UserId(101)),
        name: "owner".into(),
        rank: Rank::Owner,
    };
    let made = Schedule::Chat {
        person,
        place: Place::at(HERE),
        text: "tea".into(),
        job,
        cron: None,
        repeat: None,
        zone: "Europe/Oslo".into(),
        shared: false,
        recipient: None,
    };
    store
        .write(move |db| db.add_schedule("2027-01-01T08:00Z".parse().unwrap(), &made))
        .await
        .unwrap();
    fire_due(&store, &config, &Everyone(rank_now), now.parse().unwrap())
        .await
        .unwrap();
    store
}

#[tokio::test]
async fn a_reminder_always_arrives_and_says_if_it_is_late() {
    for (now, text) in [
        ("2027-01-01T08:00Z", "Reminder: tea"),
        (
            "2027-02-01T08:00Z",
            "Reminder (late: it was due Fri 2027-01-01 09:00): tea",
        ),
    ] {
        let store = fire_chat_schedule(false, Some(Rank::Member), now).await;
        let next = store.read(|db| db.next_outbox_item(HERE)).await.unwrap();
        let (_, item) = next.unwrap();
        let OutboxItem::Reminder {
            user, text: posted, ..
        } = item
        else {
            panic!("expected a reminder, not {item:?}")
        };
        assert_eq!((user, posted.as_str()), (Some(UserId(101)), text));
    }
}

#[tokio::test]
async fn a_job_has_no_more_rights_than_its_creator_and_cannot_schedule() {
    let store = fire_chat_schedule(true, Some(Rank::Member), "2027-01-01T08:00Z").await;
    let job = take_jobs(&store).await.remove(0);
    assert_eq!(job.person.rank, Rank::Member);
    assert!(job.limits.scheduled);
    assert!(job.limits.dont_ask);

    let store = fire_chat_schedule(true, None, "2027-01-01T08:00Z").await;
    assert!(take_jobs(&store).await.is_empty());
}

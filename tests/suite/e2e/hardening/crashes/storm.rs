//! Kills the bot, starts it again, and has Discord misbehave meanwhile.

use std::time::Duration;

use pactroom::kernel::digest::Digest;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Scene;
use crate::support::discord::{Fault, On, World};
use crate::support::office::Bot;

const FAULTS: [Fault; 4] = [
    Fault::Drop,
    Fault::StoreThenDrop,
    Fault::Status(502),
    Fault::RateLimit(Duration::from_millis(100)),
];

pub struct Storm {
    seed: u64,
    rolls: u64,
    most_kills: u64,
    pub kills: u64,
    /// How long the story takes in peace.
    length: Duration,
}

impl Storm {
    pub fn new(seed: u64, most_kills: u64, length: Duration) -> Self {
        // On a busy host, longer lives would let most tellings end before their first kill.
        let length = length.min(Duration::from_secs(4));
        Self { seed, rolls: 0, most_kills, kills: 0, length }
    }

    /// Goes on until the kills are used up or the story is over, and leaves a bot running.
    pub async fn rage(&mut self, scene: &Scene, mut bot: Bot, over: &CancellationToken) -> Bot {
        while self.kills < self.most_kills {
            self.misbehave(scene);
            tokio::select! {
                () = self.next_moment(scene) => {}
                () = repeat_commands(scene) => {}
                () = over.cancelled() => break,
            }
            let log = bot.log();
            assert!(!log.contains("ERROR") && !log.contains("error:") && !log.contains("panicked"));
            println!("killed after: {}", log.lines().last().unwrap_or("no word"));
            drop(bot);
            self.kills += 1;

            scene.discord.say(scene.team, scene.lead, "Is it down again?");
            scene.aside("mine");
            if self.roll(2) == 0 {
                scene.discord.expire_nonces();
            }
            bot = scene.launch();
        }
        bot
    }

    /// Either any moment, or one just after a request, where the gaps that matter are narrow.
    async fn next_moment(&mut self, scene: &Scene) {
        if self.roll(2) == 0 {
            return sleep(self.length.mul_f64(self.roll(1000) as f64 / 2000.0)).await;
        }
        let writes = |world: &World| {
            world.requests().iter().filter(|request| request.method != "GET").count()
        };
        let nth = scene.discord.look(writes) + 1 + self.roll(8);
        timeout(self.length, scene.discord.until(|world| writes(world) >= nth)).await.ok();
        std::thread::sleep(Duration::from_micros(self.roll(3000) as u64));
    }

    fn misbehave(&mut self, scene: &Scene) {
        let requests = [
            On::new("POST", "/channels/*/messages"),
            On::new("PATCH", "/channels/*/messages/*"),
            On::new("GET", "/channels/*/messages"),
            On::new("POST", "/channels/*/messages/*/threads"),
        ];
        let on = requests[self.roll(requests.len())].clone().nth(1 + self.roll(4));
        scene.discord.fault(on, FAULTS[self.roll(FAULTS.len())]);
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.rolls += 1;
        let digits = Digest::of(&(self.seed, self.rolls)).short();
        usize::from_str_radix(&digits, 16).unwrap() % sides
    }
}

/// Has the gateway send each command again, soon after it was given or the bot is back.
async fn repeat_commands(scene: &Scene) {
    let mut repeated = scene.commands.borrow().len().saturating_sub(3);
    loop {
        sleep(Duration::from_millis(200)).await;
        let commands = scene.commands.borrow();
        if let Some(&id) = commands.get(repeated) {
            // An interaction takes only one answer, and a new process cannot know that it had one.
            if scene.discord.look(|world| world.message(id).is_some()) {
                scene.discord.repeat_event(id);
            }
            repeated += 1;
        }
    }
}

//! The jobs that run before anything is signed. Their agents can only read.

use serde_json::json;

use super::{DeliveryWork, FACILITATOR, PLANNER, material};
use crate::kernel::text::listed;
use crate::rooms::delivery::agreement::list_superseded;
use crate::rooms::delivery::job::{Casefile, Outcome, Said};
use crate::rooms::delivery::results::{Facilitation, Plan};
use crate::rooms::delivery::task::Task;
use crate::tools::desk::Desk;
use crate::work::Done;
use crate::work::crew::Bench;
use crate::work::prompt::Prompt;

impl DeliveryWork {
    pub(super) async fn plan(&self, desk: &Desk, case: &Casefile) -> Done<Outcome> {
        let (task, seats) = (&case.task, self.seats.names());
        let base = self.base(desk, case).await?;
        let mut bench = Bench::new(desk, "plan", &self.toolchains)?;
        // Accepted work may not be in the base yet, but the next version builds on both.
        self.check_out(&self.start(desk, case, &base).await?, &bench.workspace).await?;

        let others: Vec<_> = case.agreements.iter().filter(|one| one.task != task.id).collect();
        let prompt = Prompt::default()
            .note(&format!("The seats are {}.", listed(&seats)))
            .guidance(&self.guidance(&base).await?);
        let prompt = prompt.agreements(&others, &bench).await?;
        let mut prompt = self.crew.hand_over(&task.uploads(), &mut bench, prompt).await?;
        let (revision, next) = (task.revision(), task.next_requirement());
        let (new, earlier): (Vec<_>, _) =
            task.wishes.iter().partition(|wish| wish.revision == revision);
        prompt =
            prompt.records("earlier requests for this task", earlier.iter().map(|wish| &wish.text));
        if let Some(previous) = task.briefs.last() {
            let objections = previous.objections().iter();
            let objections = objections.map(|one| json!({"seat": one.seat, "reason": one.reason}));
            prompt = prompt
                .brief("the previous brief", &previous.content().brief)
                .records("objections to it", objections);
            let superseded = listed(list_superseded(
                task,
                &previous.content().brief.requirements,
                &case.agreements,
            ));
            if !superseded.is_empty() {
                prompt = prompt.note(&format!(
                    "A later agreement has replaced {superseded} of the previous brief. Leave that out, \
                     unless the lead asks to bring it back."
                ));
            }
        }
        let answers = task.answers.iter().map(|answer| {
            json!({"question": answer.question, "seat": answer.seat, "answer": answer.text})
        });
        prompt = prompt.records("answers to decisions", answers).discussion(&case.discussion);
        let prompt = new
            .iter()
            .fold(prompt, |prompt, wish| prompt.data("the lead's request", &wish.text))
            .records("the lead's notes", &task.work.notes)
            .note(&format!("Draft {revision} of {}. The next unused id is R{next}.", task.id));
        let check = |plan: Plan| plan.into_brief(task, &seats, &case.agreements);
        Ok(Outcome::Planned(self.crew.ask((desk, &bench), &PLANNER, prompt, check).await?))
    }

    pub(super) async fn facilitate(
        &self,
        desk: &Desk,
        question: &Said,
        discussion: &[Said],
        tasks: &[Task],
    ) -> Done<Outcome> {
        let bench = Bench::new(desk, "facilitate", &self.toolchains)?;
        let seats =
            Prompt::default().note(&format!("The seats are {}.", listed(self.seats.names())));
        // Briefs change far less often than how their tasks stand.
        let briefs = tasks.iter().rev().fold(seats, |prompt, task| match task.brief() {
            Some(brief) => prompt.brief(&format!("the brief of {}", task.id), brief),
            None => prompt.data(&format!("the request of {}", task.id), &task.title()),
        });
        let prompt = tasks.iter().rev().fold(briefs, with_standing);
        let prompt =
            prompt.discussion(discussion).records("the question", [material::message(question)]);
        let check = |answer: Facilitation| answer.checked(discussion);
        let (answer, cited) = self.crew.ask((desk, &bench), &FACILITATOR, prompt, check).await?;
        Ok(Outcome::Facilitated(answer, cited))
    }
}

fn with_standing(prompt: Prompt, task: &Task) -> Prompt {
    let (id, revision, phase) = (&task.id, task.revision(), task.phase().name());
    let prompt = prompt.note(&format!("{id} is at {revision}, in the phase {phase}."));
    let Some(offer) = task.offer() else { return prompt };
    let prompt =
        prompt.records("who has confirmed it", [Vec::from_iter(offer.signatures().keys())]);
    match task.evidence() {
        Some(evidence) => prompt.evidence(&offer.content().brief, evidence),
        None => prompt,
    }
}

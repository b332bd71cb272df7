//! The second look at a change that the person has not named: is it what they want, or merely the
//! nearest thing to something impossible?

use crate::agent::{
    decide::{connection::ModelConnection, decision::Classifier},
    error::RunError,
};

const FITS: &str = "same";
const PLANS: Classifier = Classifier {
    name: "Checking the plan",
    subject: "plan",
    labels: &[
        (
            FITS,
            "the tool does what the message asks for, perhaps in other words",
        ),
        (
            "different",
            "the message asks for something that this tool cannot do",
        ),
    ],
    examples: &[
        (
            "Message: get rid of the old photo\nTool: Delete a picture.",
            FITS,
        ),
        (
            "Message: Bake me a cake.\nTool: Save a recipe.",
            "different",
        ),
        (
            "Message: Schreib Kaffee auf den Zettel.\nTool: Append a line to a note.",
            FITS,
        ),
        ("Message: Wash the car.\nTool: Unlock a car.", "different"),
        (
            "Message: the parcel has arrived, cross it out\nTool: Close a ticket.",
            FITS,
        ),
        (
            "Message: how full is the disk\nTool: Run a shell command.",
            FITS,
        ),
        (
            "Message: Boil the kettle.\nTool: Change files, or run a shell command.",
            "different",
        ),
        (
            "Message: Book us a flight to Rome.\nTool: Add a bookmark.",
            "different",
        ),
    ],
};

/// None if the model's choice cannot be read.
pub async fn fits(
    model: &ModelConnection<'_>,
    message: &str,
    what_the_tool_does: &str,
) -> Result<Option<bool>, RunError> {
    let plan = format!("Message: {message}\nTool: {what_the_tool_does}");
    Ok(PLANS.label(model, &plan).await?.map(|label| label == FITS))
}

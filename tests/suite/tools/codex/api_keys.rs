//! Which API key each model server receives.

use super::{API_KEY, Rig, assert_has};
use crate::support::model::{Model, Turn};

fn set_builder_base_url(rig: &mut Rig, base_url: &str) {
    rig.set("builder", toml::Table::from_iter([("base_url".into(), base_url.into())]));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn role_server_does_not_receive_the_shared_api_key() {
    let (mut rig, role_server) = (Rig::real().await, Model::start().await);
    set_builder_base_url(&mut rig, role_server.base_url());
    role_server.always("builder", |_| Turn::new().fail(401, serde_json::json!({})));

    let error = rig.build().await.unwrap_err();

    assert_eq!(role_server.turns("builder")[0].authorization, None);
    assert_has(error, "set `api_key_env` under [agents.builder]");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn role_that_repeats_the_shared_base_url_uses_the_shared_api_key() {
    let mut rig = Rig::real().await;
    let base_url = format!("{}/", rig.model.base_url());
    set_builder_base_url(&mut rig, &base_url);
    rig.model.script("builder", Turn::new().say("done"));
    rig.build().await.unwrap();
    assert_eq!(rig.model.turns("builder")[0].authorization, Some(format!("Bearer {API_KEY}")));
}

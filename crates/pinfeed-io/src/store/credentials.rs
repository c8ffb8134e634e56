//! A client for each cloud, with the credentials that its own tools would use.
//!
//! With none, `object_store` asks the cloud's metadata address. That is right on the cloud's own machines, so it is
//! left to happen, unless the user has named another endpoint or turned it off. Requests are then not signed.

use std::sync::Arc;
use std::{env, fs};

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ObjectStore, RetryConfig};

use super::transport::Connector;

pub fn connect(scheme: &str, bucket: &str, retry: RetryConfig) -> object_store::Result<Arc<dyn ObjectStore>> {
    let connector = |may_ask_metadata| Connector::New { may_ask_metadata };
    Ok(match scheme {
        "s3" => {
            let (builder, may_ask) = s3();
            Arc::new(
                builder
                    .with_bucket_name(bucket)
                    .with_retry(retry)
                    .with_http_connector(connector(may_ask))
                    .build()?,
            )
        }
        "gs" => {
            let (builder, may_ask) = google();
            Arc::new(
                builder
                    .with_bucket_name(bucket)
                    .with_retry(retry)
                    .with_http_connector(connector(may_ask))
                    .build()?,
            )
        }
        _ => {
            let (builder, may_ask) = azure();
            Arc::new(
                builder
                    .with_container_name(bucket)
                    .with_retry(retry)
                    .with_http_connector(connector(may_ask))
                    .build()?,
            )
        }
    })
}

/// Whether a variable is set whose name starts in one of these ways.
fn is_set(starts: &[&str]) -> bool {
    let fits = |name: &str| starts.iter().any(|start| name.starts_with(start));
    env::vars_os().any(|(name, value)| name.to_str().is_some_and(fits) && !value.is_empty())
}

fn is_true(name: &str) -> bool {
    env::var(name).is_ok_and(|value| value.eq_ignore_ascii_case("true"))
}

/// Each builder comes with whether the metadata address may be asked.
fn s3() -> (AmazonS3Builder, bool) {
    let mut builder = AmazonS3Builder::from_env();
    let mut has_keys =
        is_set(&["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_"]);
    for (name, value) in aws_profile() {
        let key = match name.as_str() {
            "region" => AmazonS3ConfigKey::Region,
            "endpoint_url" => AmazonS3ConfigKey::Endpoint,
            _ if has_keys => continue,
            "aws_access_key_id" => AmazonS3ConfigKey::AccessKeyId,
            "aws_secret_access_key" => AmazonS3ConfigKey::SecretAccessKey,
            "aws_session_token" => AmazonS3ConfigKey::Token,
            _ => continue,
        };
        if builder.get_config_value(&key).is_none() {
            builder = builder.with_config(key, value);
        }
    }
    has_keys |= builder.get_config_value(&AmazonS3ConfigKey::AccessKeyId).is_some_and(|key| !key.is_empty());
    let is_elsewhere =
        is_set(&["AWS_ENDPOINT"]) || builder.get_config_value(&AmazonS3ConfigKey::Endpoint).is_some();
    let may_ask = !is_true("AWS_EC2_METADATA_DISABLED")
        && (!is_elsewhere || env::var("AWS_SKIP_SIGNATURE").is_ok_and(|skip| skip == "false"));
    (if has_keys || may_ask { builder } else { builder.with_skip_signature(true) }, may_ask)
}

/// The settings of the chosen profile in `~/.aws`, which `object_store` does not read.
fn aws_profile() -> Vec<(String, String)> {
    let profile = env::var("AWS_PROFILE").unwrap_or_else(|_| "default".into());
    let mut settings = Vec::new();
    for (variable, usual) in
        [("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"), ("AWS_CONFIG_FILE", ".aws/config")]
    {
        let path = env::var_os(variable).map(Into::into).or_else(|| Some(env::home_dir()?.join(usual)));
        let (text, mut is_chosen) = (path.and_then(|path| fs::read_to_string(path).ok()), false);
        for line in text.iter().flat_map(|text| text.lines()).map(str::trim) {
            if let Some((section, _)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                is_chosen = section.trim_start_matches("profile ").trim() == profile;
            } else if let Some((name, value)) = line.split_once('=').filter(|_| is_chosen) {
                settings.push((name.trim().to_ascii_lowercase(), value.trim().into()));
            }
        }
    }
    settings
}

fn google() -> (GoogleCloudStorageBuilder, bool) {
    let mut builder = GoogleCloudStorageBuilder::from_env();
    if let Ok(host) = env::var("STORAGE_EMULATOR_HOST") {
        builder = builder.with_config(GoogleConfigKey::BaseUrl, host);
    }
    let has_keys = is_set(&[
        "SERVICE_ACCOUNT",
        "GOOGLE_SERVICE_ACCOUNT",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_BEARER_TOKEN",
    ]);
    let may_ask = !is_set(&["STORAGE_EMULATOR_HOST", "GOOGLE_BASE_URL"]) && !is_true("NO_GCE_CHECK");
    (if has_keys || may_ask { builder } else { builder.with_skip_signature(true) }, may_ask)
}

fn azure() -> (MicrosoftAzureBuilder, bool) {
    let builder = MicrosoftAzureBuilder::from_env();
    let keys = ["ACCOUNT_KEY", "ACCESS_KEY", "MASTER_KEY", "SAS_", "TOKEN", "CLIENT_"]
        .map(|key| format!("AZURE_STORAGE_{key}"));
    let has_keys =
        is_set(&keys.each_ref().map(String::as_str)) || is_set(&["AZURE_CLIENT_", "AZURE_USE_AZURE_CLI"]);
    let may_ask = !is_set(&["AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"]);
    (if has_keys || may_ask { builder } else { builder.with_skip_signature(true) }, may_ask)
}

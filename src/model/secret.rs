//! The files that no reply may quote.

const NAMES: &[&str] = &[
    ".envrc",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".dockercfg",
    ".dev.vars",
    "kubeconfig",
    "credentials",
    "secrets",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
/// Files whose folder gives them away.
const PATHS: &[&str] = &[".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".m2/settings.xml"];
const EXTENSIONS: &[&str] =
    &["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "tfvars", "tfstate", "secret", "secrets"];
const STEMS: &[&str] = &["credentials", "secret", "secrets", ".secrets", "service-account", "client_secret"];
const DATA_EXTENSIONS: &[&str] = &["json", "yaml", "yml", "toml", "ini", "xml", "txt", "properties", "conf", "cfg"];
const COPY_EXTENSIONS: &[&str] = &["bak", "backup", "old", "orig", "local", "tmp"];
const SAMPLE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist"];

/// Whether `path` has one of the usual names of a file of secrets.
pub fn is_secret(path: &str) -> bool {
    let path = &path[path.ceil_char_boundary(path.len().saturating_sub(255))..];
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    let original = name.rsplit_once('.').filter(|(stem, end)| !stem.is_empty() && COPY_EXTENSIONS.contains(end));
    if let Some(original) = original.map(|(stem, _)| stem).or(name.strip_suffix('~')) {
        return is_secret(original);
    }
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_stem = |stem: &&str| name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.'));
    NAMES.contains(&name.as_str())
        || PATHS.iter().any(|end| std::path::Path::new(path).ends_with(end))
        || EXTENSIONS.contains(&extension)
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
            && !SAMPLE_EXTENSIONS.contains(&extension)
        || STEMS.iter().any(has_stem) && DATA_EXTENSIONS.contains(&extension)
}

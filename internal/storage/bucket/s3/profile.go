package s3

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// profiles are the sections of ~/.aws/config and ~/.aws/credentials, by name.
type profiles map[string]map[string]string

// maxRoleChain stops a profile that is its own source.
const maxRoleChain = 8

// usualProfile is the one that Amazon's SDKs take.
func (s settings) usualProfile() (login, error) {
	vars, all := s.Host.Vars, profiles{}
	err := cmp.Or(
		all.read(s.profileFile(vars["AWS_CONFIG_FILE"], "config"), "profile "),
		all.read(s.profileFile(cmp.Or(vars["AWS_SHARED_CREDENTIALS_FILE"], vars["AWS_CREDENTIAL_PROFILES_FILE"]), "credentials"), ""))
	if err != nil {
		return nil, err
	}
	return s.profileLogin(all, cmp.Or(vars["AWS_PROFILE"], "default"), 0)
}

// chosenProfile is the one that fs.s3a.auth.profile.* names.
func (s settings) chosenProfile() (login, error) {
	vars, all := s.Host.Vars, profiles{}
	if err := all.read(s.profileFile(cmp.Or(s.get("auth.profile.file"), vars["AWS_SHARED_CREDENTIALS_FILE"]), "credentials"), ""); err != nil {
		return nil, err
	}
	return s.profileLogin(all, cmp.Or(s.get("auth.profile.name"), vars["AWS_PROFILE"], "default"), 0)
}

func (s settings) profileFile(path, usualName string) string {
	path = cmp.Or(path, "~/.aws/"+usualName)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = cmp.Or(s.Host.Vars["HOME"], s.Conf.SystemProperty("user.home")) + "/" + rest
	}
	return s.Host.Abs(path)
}

// read adds a file's profiles, if it exists. Their headings start with prefix, but for the default's.
func (all profiles) read(path, prefix string) error {
	text, _, err := fileutil.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return diag.Refuse("%v", err)
	}
	if line := all.parse(text, prefix); line > 0 {
		return diag.Refuse("%s:%d is neither a [profile] nor a setting with a name in lower case", path, line)
	}
	return nil
}

// parse returns the number of the first line that it does not understand, or 0.
func (all profiles) parse(text, prefix string) (badLine int) {
	var section map[string]string
	nested := false
	for i, raw := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line := withoutComment(raw)
		key, value, isSetting := strings.Cut(line, "=")
		switch {
		case line == "", nested && raw[0] <= ' ':
		case line[0] == '[' && strings.Contains(line, "]"):
			heading := strings.Join(strings.Fields(line[1:strings.Index(line, "]")]), " ")
			section, nested = all.section(heading, prefix), false
		case isSetting && section != nil && key == strings.ToLower(key):
			// A setting with no value, such as "s3 =", opens an indented block of its own.
			section[strings.TrimSpace(key)], nested = strings.TrimSpace(value), value == ""
		default:
			return i + 1
		}
	}
	return 0
}

// section returns a map that nobody reads for a heading that is not a profile's.
func (all profiles) section(heading, prefix string) map[string]string {
	name, isProfile := strings.CutPrefix(heading, prefix)
	if !isProfile && name != "default" {
		return map[string]string{}
	}
	if all[name] == nil {
		all[name] = map[string]string{}
	}
	return all[name]
}

// withoutComment cuts a line at a # or ; that starts it or follows a space, and trims it.
func withoutComment(line string) string {
	for i := range len(line) {
		if (line[i] == '#' || line[i] == ';') && (i == 0 || line[i-1] <= ' ') {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}

func (s settings) profileLogin(all profiles, name string, depth int) (login, error) {
	p := all[name]
	r := role{arn: p["role_arn"], session: p["role_session_name"], seconds: p["duration_seconds"], externalID: p["external_id"]}
	service := s.usualSTS(p["region"])
	for _, key := range []string{"sso_session", "sso_account_id", "login_session", "credential_process", "mfa_serial"} {
		if p[key] != "" {
			return nil, diag.Refuse("the AWS profile %s has %s", name, key)
		}
	}
	if r.arn == "" {
		return s.staticKeys(p["aws_access_key_id"], p["aws_secret_access_key"], p["aws_session_token"]), nil
	} else if file := p["web_identity_token_file"]; file != "" {
		return service.assumeWithToken(r, file), nil
	}
	source := map[string]provider{
		"Environment": settings.environmentKeys, "EcsContainer": settings.container, "Ec2InstanceMetadata": settings.instanceProfile,
	}[p["credential_source"]]
	if p["source_profile"] != "" && depth < maxRoleChain {
		source = func(s settings) (login, error) { return s.profileLogin(all, p["source_profile"], depth+1) }
	}
	if source != nil {
		if caller, err := source(s); caller != nil || err != nil {
			return service.assume(r, caller), err
		}
	}
	return nil, diag.Refuse("the AWS profile %s has no credentials to assume its role with", name)
}

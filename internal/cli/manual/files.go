package manual

import (
	"bytes"
	"compress/gzip"
	"errors"
)

// completionFiles are where the shells look. bash and fish load a script by the
// command's name, while zsh reads the names from its first line.
var completionFiles = [][2]string{
	{"bash", "bash-completion/completions/spark-submit"},
	{"bash", "bash-completion/completions/firesteel"},
	{"fish", "fish/vendor_completions.d/spark-submit.fish"},
	{"fish", "fish/vendor_completions.d/firesteel.fish"},
	{"zsh", "zsh/site-functions/_spark-submit"},
}

// Files returns the completion scripts and the man pages by their paths under /usr/share.
func Files(date string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, file := range completionFiles {
		script, err := Completion(file[0])
		if err != nil {
			return nil, err
		}
		files[file[1]] = []byte(script)
	}
	for name, page := range Pages(date) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write([]byte(page))
		if err := errors.Join(err, packer.Close()); err != nil {
			return nil, err
		}
		files["man/man1/"+name+".gz"] = packed.Bytes()
	}
	return files, nil
}

package comm

import "github.com/weft/weft/internal/msg/errs"

// MaxPortName leaves room for a final zero in the ABI's MPI_MAX_PORT_NAME.
const MaxPortName = 1023

const maxServiceName = 4096

// PublishName lets the jobs of this user find a port by a name, until this job ends.
func (p *Process) PublishName(service, port string) error {
	if port == "" || len(port) > MaxPortName {
		return errs.New(errs.Port, "a port's name has from 1 to %d bytes, not %d", MaxPortName, len(port))
	}
	_, err := p.nameService(errs.Service, service, func() (string, error) { return "", p.job.PublishName(p.params, service, port) })
	return err
}

// UnpublishName undoes PublishName.
func (p *Process) UnpublishName(service, port string) error {
	_, err := p.nameService(errs.Service, service, func() (string, error) { return "", p.job.UnpublishName(p.params, service, port) })
	return err
}

// LookupName returns the port that is published under a name. It does not wait for one.
func (p *Process) LookupName(service string) (port string, err error) {
	return p.nameService(errs.Name, service, func() (string, error) { return p.job.LookupName(p.params, service) })
}

func (p *Process) nameService(class errs.Class, service string, call func() (string, error)) (string, error) {
	if service == "" || len(service) > maxServiceName {
		return "", errs.New(class, "a service's name has from 1 to %d bytes, not %d", maxServiceName, len(service))
	} else if p.Finalized() {
		return "", errFinalized
	}
	port, err := call()
	if err != nil {
		return "", errs.New(class, "%v", err)
	}
	return port, nil
}
